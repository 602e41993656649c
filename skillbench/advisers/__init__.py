"""Asks a model for words: drafts, rewordings and explanations. No figure ever comes from here."""
