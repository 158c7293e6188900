# The study in K. Prokop, "Grey wolf optimizer combined with k-nn algorithm for clustering
# problem", IVUS 2022. docs/method.md explains the four engines.
name: paper
dataset: iris
engines: [classic-knn, gwo-knn, gwo-knn-printed, gwo-knn-reconstructed]
iterations: [100, 25, 50, 1000]  # this order numbers the tables
metric: [euclidean, manhattan]
k: 1-15
a_range: [0, 2]
repeats: 5
test_size: 0.2
stratify: false
duplicates: apart
scale: none
seed: 0
claims: prokop-2022  # data/prokop-2022.yaml
