"""Improves a copy of a skill: one loop, and what it does for a description and for a body."""
