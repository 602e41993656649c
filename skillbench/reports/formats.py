"""Moved to `commands.formats`."""

from skillbench.commands.formats import FORMATS

__all__ = ["FORMATS"]
