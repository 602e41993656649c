"""Anyone's Markdown, as HTML that can neither run nor fetch anything."""

import re

import comrak

MAX_CELLS = 50_000

# All of the author's own `<` and `"` are escaped by then, so these match only tags that comrak wrote.
IMAGE = re.compile(r'<img src="([^"]*)" alt="([^"]*)"[^>]*>')
LINK = re.compile(r'<a href="([^"]*)"')
SAFE_SCHEME = re.compile(r"https?://|mailto:", re.IGNORECASE)


def to_html(markdown: str) -> str:
    extensions, rendering = comrak.ExtensionOptions(), comrak.RenderOptions()
    extensions.strikethrough = extensions.tasklist = True
    extensions.table = _most_cells(markdown) <= MAX_CELLS
    rendering.escape = rendering.hardbreaks = True
    encodable = markdown.encode(errors="replace").decode()
    html = comrak.render_markdown(encodable, extension_options=extensions, render_options=rendering)
    return LINK.sub(_link, IMAGE.sub(r"<code>![\2](\1)</code>", html))


def _link(match: re.Match[str]) -> str:
    return f'{match[0]} target="_blank" rel="noreferrer"' if SAFE_SCHEME.match(match[1]) else "<a"


def _most_cells(markdown: str) -> int:
    """Short rows are padded to the header's width, so a few kilobytes can ask for millions of cells."""
    lines = markdown.splitlines() if "|" in markdown else []
    return len(lines) * max((line.count("|") for line in lines), default=0)
