"""Prices plans without a call: what the journal holds is free, and what it has seen sharpens the rest."""
