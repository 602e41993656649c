"""Build the HTML pages. Each is one file that needs no network and no build step.

The Benchmark view is rendered in Python, from templates/. The Outputs view is embedded as data, which the
code in scripts/ shows one case at a time.
"""

from skillbench.viewer.review import ReviewPages, render
from skillbench.viewer.small_pages import document, trigger_editor

__all__ = ["ReviewPages", "document", "render", "trigger_editor"]
