"""Turns a skill into text that results can store, and compares two such versions."""

import difflib
import hashlib
from collections.abc import Mapping

from skillbench.core.skill import Skill

MAX_FILE_BYTES = 200_000


def skill_texts(skill: Skill) -> dict[str, str]:
    """Return the text of each file. A hash stands in for a file that is binary or very large."""
    texts = {"SKILL.md": skill.text, **skill.references}
    files = {path: text.encode() for path, text in texts.items()} | dict(skill.resources)
    return {path: _text(content) for path, content in files.items()}


def skill_diff(before: Mapping[str, str], now: Mapping[str, str]) -> str:
    """Return a unified diff of all the files, or an empty string if either version is unknown."""
    if not before or not now:
        return ""
    lines = (
        line
        for path in {**now, **before}
        for line in difflib.unified_diff(
            before.get(path, "").splitlines(), now.get(path, "").splitlines(), path, path, n=2, lineterm=""
        )
    )
    return "\n".join(lines)


def _text(content: bytes) -> str:
    if len(content) > MAX_FILE_BYTES or b"\0" in content:
        return f"sha256:{hashlib.sha256(content).hexdigest()}"
    return content.decode(errors="replace")
