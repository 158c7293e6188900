# Does choosing features beat using them all? Each engine chooses on training rows only.
name: feature-selection
dataset: [wine, breast-cancer]
engines:
  - classic-knn
  - gwo-select
  - {engine: gwo-select, name: bgwo, form: sigmoid}
  - gwo-weights
  - pso-select
  - ga-select
  - woa-select
  - forward-select
  - random-select
  - anova-select
  - relieff-select
metric: euclidean
k: 5
wolves: 10
iterations: 100
repeats: 20
