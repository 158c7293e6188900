"""One module for each family of engines.

A config is checked against these modules, and that must be quick. So they import NumPy and the
algorithms only inside the methods that do the work.
"""
