"""Typed checks, which run in code and cost nothing."""
