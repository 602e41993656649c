"""Reads what the user brings: skills, evals, git revisions and settings."""
