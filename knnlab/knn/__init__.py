"""Classic KNN in plain NumPy: distances, neighbours and the vote. Start with classic.py."""
