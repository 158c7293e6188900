"""One module for each format: bytes -> a table of cells."""
