# The 13 accuracies (%) stated in the text of K. Prokop, "Grey wolf optimizer combined with k-nn
# algorithm for clustering problem", IVUS 2022, CEUR-WS Vol-3611, paper 3. None is knnlab's.
source: Prokop (2022)
dataset: iris
repeats: 5
k: 1-15
figures:
  - {iterations: 100, metric: euclidean, k: 2, value: 71.33}  # the column's highest
  - {iterations: 100, metric: euclidean, statistic: lowest, value: 34.00}
  - {iterations: 100, metric: euclidean, k: 4, value: 44.00}
  - {iterations: 100, metric: manhattan, statistic: lowest, value: 26.00}
  - {iterations: 100, metric: manhattan, statistic: highest, value: 44.00}
  - {iterations: 25, metric: euclidean, statistic: lowest, at_least: 90.00}  # the headline
  - {iterations: 25, metric: manhattan, statistic: lowest, value: 27.33}
  - {iterations: 25, metric: manhattan, statistic: highest, value: 42.67}
  - {iterations: 50, metric: euclidean, k: 4, value: 72.00}
  - {iterations: 50, metric: manhattan, k: 4, value: 38.67}  # the column's highest
  - {iterations: 50, metric: manhattan, statistic: lowest, value: 30.67}
  - {iterations: 1000, metric: euclidean, k: 7, value: 30.67}  # the column's lowest
  - {iterations: 1000, metric: euclidean, k: 11, value: 71.33}
