# Accuracy and the pack's width as iterations grow: the figure in README.md and docs/audit.md.
name: collapse
dataset: iris
engines:
  - classic-knn
  - gwo-knn
  - gwo-knn-printed
  - gwo-knn-reconstructed
  - gwo-knn-fixed-c
iterations: [10, 25, 35, 50, 60, 75, 100, 140, 200, 1000]
metric: euclidean
k: 1-15
repeats: 200
stratify: false
duplicates: apart
scale: none
