"""Providers that drive the user's own agent CLIs. Each call runs the CLI once, with no interaction."""
