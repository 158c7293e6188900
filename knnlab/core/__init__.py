"""What every method shares: metrics, targets, scores, the GWO equations, hashes and threads."""
