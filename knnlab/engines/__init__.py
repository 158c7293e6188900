"""Name -> engine. `catalog` and `plugins` are free of NumPy; `solve` runs the engines."""
