"""Decides what a command will do and what it will cost, and refuses what cannot work."""
