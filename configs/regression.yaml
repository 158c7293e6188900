# KNN regression: how far will diabetes have progressed in a year? Lower RMSE is better.
name: regression
dataset: diabetes
engines: [classic-knn, gwo-select]
metric: euclidean
k: [1, 5, 15, auto]
repeats: 10
