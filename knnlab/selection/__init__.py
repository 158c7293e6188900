"""Choosing features: what a subset's fitness is, whichever optimiser proposes it."""
