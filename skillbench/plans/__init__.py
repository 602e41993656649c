"""Decides what a command will do, and refuses what cannot work, before anything is spent."""
