"""Computes figures from results. Nothing here makes a call or opens a file."""
