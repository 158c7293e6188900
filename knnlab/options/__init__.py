"""Options as people type them, in YAML, on the command line or in Python. Free of NumPy."""
