"""Arrays in, arrays out: distances, neighbours, votes and GWO. All numba code is here."""
