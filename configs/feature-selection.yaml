# Does searching for features beat using them all? Each search sees training rows only.
name: feature-selection
dataset: [wine, breast-cancer]
engines:
  - classic-knn
  - gwo-select
  - {engine: gwo-select, name: gwo-select-sigmoid, form: sigmoid}
  - gwo-weights
  - random-select
metric: euclidean
k: 5
wolves: 10
iterations: 100
repeats: 20
