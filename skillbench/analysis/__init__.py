"""Arithmetic on results. Pure: no calls and no files."""
