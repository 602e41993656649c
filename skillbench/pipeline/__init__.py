"""Carries plans out. Start with bench.py."""
