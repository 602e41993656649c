"""Turns results into text for people and for other programs. Nothing here writes a file."""
