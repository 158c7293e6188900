"""YAML, options or a mapping -> a frozen, validated study. Free of NumPy, so errors are quick."""
