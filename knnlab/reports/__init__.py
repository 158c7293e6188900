"""Rows -> tables, statistics, claims, figures and pages. Nothing here knows an engine."""
