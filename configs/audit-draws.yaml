# The search for a better reading: gwo-knn-reconstructed, with every pairing of when r1 and r2
# are drawn anew.
name: audit-draws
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
  - {engine: gwo-knn-reconstructed, name: iteration-iteration, draw: iteration, draw_r2: iteration}
  - {engine: gwo-knn-reconstructed, name: iteration-hunt, draw: iteration, draw_r2: hunt}
  - {engine: gwo-knn-reconstructed, name: iteration-query, draw: iteration, draw_r2: query}
  - {engine: gwo-knn-reconstructed, name: iteration-repeat, draw: iteration, draw_r2: repeat}
  - {engine: gwo-knn-reconstructed, name: iteration-schedule, draw: iteration, draw_r2: schedule}
  - {engine: gwo-knn-reconstructed, name: hunt-iteration, draw: hunt, draw_r2: iteration}
  - {engine: gwo-knn-reconstructed, name: hunt-hunt, draw: hunt, draw_r2: hunt}
  - {engine: gwo-knn-reconstructed, name: hunt-query, draw: hunt, draw_r2: query}
  - {engine: gwo-knn-reconstructed, name: hunt-repeat, draw: hunt, draw_r2: repeat}
  - {engine: gwo-knn-reconstructed, name: hunt-schedule, draw: hunt, draw_r2: schedule}
  - {engine: gwo-knn-reconstructed, name: query-iteration, draw: query, draw_r2: iteration}
  - {engine: gwo-knn-reconstructed, name: query-hunt, draw: query, draw_r2: hunt}
  - {engine: gwo-knn-reconstructed, name: query-query, draw: query, draw_r2: query}
  - {engine: gwo-knn-reconstructed, name: query-repeat, draw: query, draw_r2: repeat}
  - {engine: gwo-knn-reconstructed, name: query-schedule, draw: query, draw_r2: schedule}
  - {engine: gwo-knn-reconstructed, name: repeat-iteration, draw: repeat, draw_r2: iteration}
  - {engine: gwo-knn-reconstructed, name: repeat-hunt, draw: repeat, draw_r2: hunt}
  - {engine: gwo-knn-reconstructed, name: repeat-query, draw: repeat, draw_r2: query}
  - {engine: gwo-knn-reconstructed, name: repeat-repeat, draw: repeat, draw_r2: repeat}
  - {engine: gwo-knn-reconstructed, name: repeat-schedule, draw: repeat, draw_r2: schedule}
  - {engine: gwo-knn-reconstructed, name: schedule-iteration, draw: schedule, draw_r2: iteration}
  - {engine: gwo-knn-reconstructed, name: schedule-hunt, draw: schedule, draw_r2: hunt}
  - {engine: gwo-knn-reconstructed, name: schedule-query, draw: schedule, draw_r2: query}
  - {engine: gwo-knn-reconstructed, name: schedule-repeat, draw: schedule, draw_r2: repeat}
  - {engine: gwo-knn-reconstructed, name: schedule-schedule, draw: schedule, draw_r2: schedule}
