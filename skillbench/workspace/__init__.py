"""The folders that results live in."""
