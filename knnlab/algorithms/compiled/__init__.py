"""All that touches the internals of numba and llvmlite."""
