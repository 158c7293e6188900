"""A config -> a validated study, and what a result folder records of it."""
