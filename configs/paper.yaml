# The study in K. Prokop, "Grey wolf optimizer combined with k-nn algorithm for clustering
# problem", IVUS 2022. docs/method.md explains the engines.
name: paper
dataset: iris
engines: [classic-knn, gwo-knn, gwo-knn-printed, gwo-knn-reconstructed, gwo-knn-fixed-c]
iterations: [100, 25, 50, 1000]  # this order numbers the tables
metric: [euclidean, manhattan]
k: 1-15
a_range: [0, 2]
repeats: 5
test_size: 0.2
splits: per-cell  # the author ran the program anew for each cell
stratify: false
duplicates: apart
scale: none
seed: 0
claims: prokop-2022  # data/prokop-2022.yaml

title: Does a pack of grey wolves improve KNN?
introduction: >
  KNN names a new flower after the k known flowers that are most like it. The paper's hybrid,
  GWO-KNN, turns each known flower into a wolf and the new one into the prey. The pack moves by the
  rules of the Grey Wolf Optimizer for some iterations, and the wolf that ends nearest the prey
  votes. We find that the moving adds nothing: at best the hybrid equals KNN, and as printed it
  guesses.
conclusion: >
  The audit (knnlab run audit) removes that luck. From 200 repeats it works out what a study like
  this one could report, and finds 10 of the 13 published values within reach of gwo-knn-fixed-c.

  The paper claims that the hybrid can be useful with the right settings: it reports 90% or more
  with Euclidean distance and 25 iterations, erratic scores with more iterations, and poor ones
  with Manhattan distance. gwo-knn-fixed-c gives that pattern, but it is our fit to those values,
  not the author's code.

  Why: the printed equations move every wolf alike, so the pack leaves the prey behind and its vote
  is luck. If the prey moves along, each wolf keeps its rank, which is plain KNN with k = 1, until
  the pack has shrunk so far that rounding makes all wolves equal. The printed Manhattan distance
  has no absolute values, so it finds no neighbours at all.
