"""Edits the text of SKILL.md, and leaves every other byte as it was."""

import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from skillbench.core.skill import Skill
from skillbench.loading.editing.data_files import edited, replace_scalar
from skillbench.loading.frontmatter import FIELD, FRONTMATTER

LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Part:
    """A section of a text, and where it lies."""

    title: str
    start: int
    end: int


def split_frontmatter(text: str) -> tuple[str, str]:
    """Split a text into its frontmatter, which may be empty, and its body."""
    end = match.end() + 1 if (match := FRONTMATTER.match(text)) else 0
    return text[:end], text[end:]


def with_description(text: str, description: str) -> str:
    """Replace the description in a text's frontmatter, which must already have one."""
    match = FRONTMATTER.match(text)
    assert match
    try:
        fields: Any = yaml.compose(match[1], yaml.SafeLoader)
        node = next(value for key, value in fields.value if key.value == "description")
        head = replace_scalar(match[1], node, description)
    except yaml.YAMLError:  # Agents load such frontmatter all the same.
        field = next(field for field in FIELD.finditer(match[1]) if field[1] == "description")
        after = match[1][field.start(2) + len(field[2].rstrip()) :]
        head = f"{match[1][: field.start(2)]} {json.dumps(description, ensure_ascii=False)}{after}"
    return text[: match.start(1)] + head + text[match.end(1) :]


def rewritten(source: bytes, text: str) -> bytes:
    """Return a file's content with a new text, in the same encoding. Unchanged lines keep their ends."""

    def merge(raw: str) -> str:
        bom = "\ufeff" if raw.startswith("\ufeff") else ""
        old = LINE.findall(raw.removeprefix(bom))
        new = LINE.findall(text)
        newline = "\r\n" if "\r\n" in raw else "\n"
        plain = [re.sub(r"\r\n?", "\n", line) for line in old]
        pieces = (
            "".join(old[a:b]) if tag == "equal" else "".join(new[c:d]).replace("\n", newline)
            for tag, a, b, c, d in difflib.SequenceMatcher(None, plain, new, autojunk=False).get_opcodes()
        )
        return bom + "".join(pieces)

    return edited(source, merge)


def diff(old: Skill, new: Skill) -> str:
    """Return a unified diff of two versions of a skill that have the same files."""
    lines: list[str] = []
    for name, text in old.texts.items():
        lines += difflib.unified_diff(
            text.split("\n"), new.texts[name].split("\n"), name, name, n=1, lineterm=""
        )
    return "\n".join(lines)


def sections(text: str) -> Iterator[Part]:
    """Yield a text's sections, at the highest level of heading that occurs more than once."""
    from markdown_it import MarkdownIt

    head, body = split_frontmatter(text)
    starts = [len(head)] + [len(head) + match.end() for match in re.finditer("\n", body)]
    tokens = MarkdownIt().parse(body)
    headings = [
        (token.tag, tokens[index + 1].content, starts[token.map[0]])
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.map and not token.level
    ]
    levels = [level for level, _, _ in headings]
    top = min((level for level in levels if levels.count(level) > 1), default=max(levels, default=""))
    bounds = [heading for heading in headings if heading[0] <= top]
    ends = [*(start for _, _, start in bounds[1:]), len(text)]
    for (level, title, start), end in zip(bounds, ends, strict=False):
        if level == top:
            yield Part(title, start, end)
