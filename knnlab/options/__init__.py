"""Values as people type them, and where they were typed. Free of NumPy."""
