"""Renders a report's sections as Markdown."""

import html
import re
from collections.abc import Sequence

from skillbench.reports.blocks import CONTROLS, Block, Bullets, Diff, Section, Strong, Table

# These could become markup, a link, a mention or a formula. An underscore inside a word is safe.
MARKUP = re.compile(r"[\\`*\[\]<>|~&#@!]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\.|(?<!US)\$(?!\d)")
# GitHub finds mentions, issues and e-mail addresses after the escapes are gone, so these get an unseen space.
REFERENCE = re.compile(r"(?<![A-Za-z0-9])\\@(?=\w)|\\@(?=[\w\\-]*\.[\w\\-])|\\#(?=\d)")
BLOCK_START = re.compile(r"^(?:\d+(?=[.)](?:\s|$))|(?=[-+=]+(?:\s|$)))")


def document(sections: Sequence[Section]) -> str:
    """Render sections, with the first title as the main heading."""
    return "\n".join(_section(section, "##" if number else "#") for number, section in enumerate(sections))


def _section(section: Section, heading: str) -> str:
    if not section.folded:
        return f"{heading} {text(section.title)}\n\n{blocks(section.blocks)}"
    inner = "\n".join(_section(each, "###") for each in section.folded)
    return f"<details>\n<summary>{html.escape(section.title)}</summary>\n\n{inner}\n</details>\n"


def blocks(content: Sequence[Block]) -> str:
    """Render the blocks that are not empty."""
    return "\n\n".join(_block(block) for block in content if block) + "\n"


def text(value: str) -> str:
    """Escape untrusted text, so that it shows as it is and on one line."""
    line = " ".join(CONTROLS.sub(" ", value).split())
    escaped = BLOCK_START.sub(r"\g<0>\\", MARKUP.sub(r"\\\g<0>", line))
    return REFERENCE.sub(r"\g<0>&#8203;", escaped)


def _block(block: Block) -> str:
    match block:
        case Strong():
            return f"**{text(block.text)}**"
        case Bullets():
            return "\n".join(f"- {text(item)}" for item in block.items)
        case Table():
            rule = ["---:" if column in block.figures else "---" for column in range(len(block.header))]
            lines = [map(text, block.header), rule, *(map(text, row) for row in block.rows)]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        case Diff():
            # The fence must be longer than any run of backticks inside it.
            longest = max(map(len, re.findall("`+", block.text)), default=0)
            fence = "`" * max(3, longest + 1)
            return f"{fence}diff\n{block.text.rstrip()}\n{fence}"
        case _:
            return text(block)
