"""Results, written for people and for other programs. Pure functions that return text."""
