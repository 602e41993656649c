"""Calling models: the SDKs, retries, limits, prices and the journal. Knows nothing of skills."""
