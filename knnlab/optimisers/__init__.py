"""Optimisers, one to a file. None knows what it optimises."""
