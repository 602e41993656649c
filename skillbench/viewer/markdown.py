"""Render untrusted Markdown as HTML that can neither run nor fetch anything."""

import re

import comrak

MAX_CELLS = 50_000

# comrak escapes the author's own `<` and `"`, so these patterns match only the tags that comrak wrote.
IMAGE = re.compile(r'<img src="([^"]*)" alt="([^"]*)"[^>]*>')
LINK = re.compile(r'<a href="([^"]*)"')
SAFE_SCHEME = re.compile(r"https?://|mailto:", re.IGNORECASE)


def to_html(markdown: str) -> str:
    """Return safe HTML: raw HTML and images stay text, and only web and mail links keep their target."""
    extensions = comrak.ExtensionOptions()
    extensions.strikethrough = True
    extensions.tasklist = True
    extensions.table = _max_table_cells(markdown) <= MAX_CELLS
    rendering = comrak.RenderOptions()
    rendering.escape = True
    rendering.hardbreaks = True
    encodable = markdown.encode(errors="replace").decode()
    html = comrak.render_markdown(encodable, extension_options=extensions, render_options=rendering)
    return LINK.sub(_link, IMAGE.sub(r"<code>![\2](\1)</code>", html))


def _link(match: re.Match[str]) -> str:
    return f'{match[0]} target="_blank" rel="noreferrer"' if SAFE_SCHEME.match(match[1]) else "<a"


def _max_table_cells(markdown: str) -> int:
    """Return an upper bound on table cells. Short rows are padded, so a few kilobytes can make millions."""
    lines = markdown.splitlines() if "|" in markdown else []
    return len(lines) * max((line.count("|") for line in lines), default=0)
