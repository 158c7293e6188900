# Which readings of the paper can give its published values? docs/audit.md has the verdicts.
name: audit
dataset: iris
iterations: [100, 25, 50, 1000]
metric: [euclidean, manhattan]
k: 1-15
repeats: 200
stratify: false
duplicates: apart
scale: none
seed: 0
claims: prokop-2022
engines:
  - classic-knn
  - gwo-knn-printed
  - gwo-knn-reconstructed
  - gwo-knn
  # gwo-knn-printed, with one switch set as in another named reading
  - {engine: gwo-knn-printed, name: printed-coefficient, coefficient: centred}
  - {engine: gwo-knn-printed, name: printed-difference, difference: absolute}
  - {engine: gwo-knn-printed, name: printed-manhattan, manhattan: absolute}
  - {engine: gwo-knn-printed, name: printed-reset, reset: hunt}
  - {engine: gwo-knn-printed, name: printed-prey, prey: moves}
  - {engine: gwo-knn-printed, name: printed-leaders, leaders: so-far}
  - {engine: gwo-knn-printed, name: printed-vote, vote: nearest-row}
  # gwo-knn-reconstructed, with one switch set as in another named reading
  - {engine: gwo-knn-reconstructed, name: reconstructed-coefficient, coefficient: centred}
  - {engine: gwo-knn-reconstructed, name: reconstructed-difference, difference: absolute}
  - {engine: gwo-knn-reconstructed, name: reconstructed-manhattan, manhattan: absolute}
  - {engine: gwo-knn-reconstructed, name: reconstructed-leaders, leaders: so-far}
  - {engine: gwo-knn-reconstructed, name: reconstructed-vote, vote: nearest-row}
  # gwo-knn, with one switch set as in another named reading
  - {engine: gwo-knn, name: default-coefficient, coefficient: positive}
  - {engine: gwo-knn, name: default-difference, difference: signed}
  - {engine: gwo-knn, name: default-manhattan, manhattan: signed}
  - {engine: gwo-knn, name: default-reset, reset: query}
  - {engine: gwo-knn, name: default-prey, prey: moves}
  - {engine: gwo-knn, name: default-leaders, leaders: now}
  - {engine: gwo-knn, name: default-vote, vote: own-label}
  # Two readings from audit-draws.yaml
  - {engine: gwo-knn-reconstructed, name: fixed-r1-r2, draw: repeat}
  - gwo-knn-fixed-c
