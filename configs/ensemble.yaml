# Do many subsets that vote beat one, and do the wolves find better ones than chance does?
name: ensemble
dataset: [wine, breast-cancer]
engines:
  - classic-knn
  - gwo-select
  - gwo-ensemble
  - {engine: gwo-ensemble, name: random-ensemble, optimiser: random}
metric: euclidean
k: auto
repeats: 20
