"""Edits the user's files in place, and leaves every other byte as it was."""
