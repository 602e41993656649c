"""Pages that are one file each, and need no network and no build step.

Python sets the Benchmark view from templates/. The Outputs view is data, which scripts/ show case by case.
"""

from skillbench.viewer.plain import document, trigger_editor
from skillbench.viewer.review import ReviewPages, render

__all__ = ["ReviewPages", "document", "render", "trigger_editor"]
