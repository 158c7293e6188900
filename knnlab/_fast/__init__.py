"""Compiled versions of knn/ and gwo_knn/. They change the time, and never a result.

Nothing else needs to be read to understand a method. docs/development.md maps these files.
"""
