"""Exact KNN: distances, ranking and votes."""
