"""The rows of runs.csv -> means, tests and verdicts."""
