"""Writes result folders, and reads both ours and other tools'."""
