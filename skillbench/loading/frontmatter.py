"""Reads the frontmatter and the links of SKILL.md, and checks it against the agentskills.io rules."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from skillbench.core.errors import Problem
from skillbench.core.skill import Skill
from skillbench.loading.documents import MalformedError, parse_yaml
from skillbench.loading.project import local_path, portable_name

FRONTMATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
FIELD = re.compile(r"^([\w-]+)[ \t]*:(.*(?:\n(?![\w-]+[ \t]*:|#).*)*)", re.MULTILINE)
NAME = re.compile(r"[^\W_]+(-[^\W_]+)*")
MAX_CHARACTERS = {"name": 64, "description": 1024, "compatibility": 500}
FIELD_TYPES = {
    "name": str,
    "description": str,
    "license": object,
    "compatibility": str,
    "metadata": dict,
    "allowed-tools": object,
}

# Links are found with patterns, because a Markdown parser would take most of `validate`'s time.
CODE = re.compile(r"^[ \t]*(```|~~~)(?s:.*?)(?:^[ \t]*\1|\Z)|`[^`\n]+`", re.MULTILINE)
LINK = re.compile(r"(?:\]\(|^\[[^\]\n^]+\]: )(?:<([^<>\n]{1,500})>|([^\s()<>]{1,500}))", re.MULTILINE)
QUOTED_REFERENCE = re.compile(r"`(references/[\w./-]+\.\w+)`")
NOT_A_FILE = re.compile(r"^(\w+:|[/~$])|[{}*]")


def read_frontmatter(text: str, file: Path) -> dict[str, str]:
    """Return the fields as text. Agents load frontmatter that is not valid YAML, so this does too."""
    match = FRONTMATTER.match(text)
    head = match[1] if match else ""
    try:
        fields = parse_yaml(head, file)
    except MalformedError:
        fields = {key: _lenient_value(value, file) for key, value in FIELD.findall(head)}
    if not isinstance(fields, dict):
        return {}
    # `description: [draft] Does X` and `description: [draft]` are both meant as text.
    written = {key: " ".join(value.split()) for key, value in FIELD.findall(head)}
    return {
        key: value.strip() if isinstance(value, str) else written.get(key, "")
        for key, value in fields.items()
        if value is not None
    }


def _lenient_value(written: str, file: Path) -> object:
    """Read one field as YAML if it is valid alone, and otherwise as plain text."""
    try:
        field = parse_yaml(f"value: {written}", file)
    except MalformedError:
        line = " ".join(written.split())
        return line[1:-1] if line[:1] in "\"'" and line[:1] == line[-1:] else line
    return field.get("value") if isinstance(field, dict) else None


def spec_violations(skill: Skill) -> list[Problem]:
    """Return where a skill's name and description break the rules. Agents load such a skill all the same."""
    fields = read_frontmatter(skill.text, skill.file)
    return [Problem(message, mend, skill.file, "frontmatter") for message, mend in _violations(fields, skill)]


def syntax_violations(skill: Skill) -> list[Problem]:
    """Return what a strict reader would refuse in the frontmatter: bad YAML, and unknown fields."""

    def problem(message: str, mend: str) -> Problem:
        return Problem(message, mend, skill.file, "frontmatter")

    match = FRONTMATTER.match(skill.text)
    if not match or not match[0].startswith("---") or not match[0].rstrip().endswith("---"):
        return [
            problem("The file does not start with frontmatter.", "Put it first, between two `---` lines.")
        ]
    try:
        fields = parse_yaml(f"\n{match[1]}", skill.file)  # The newline keeps the file's line numbers.
    except MalformedError as error:
        return list(error.problems)
    if not isinstance(fields, dict):
        return [problem("The frontmatter has no fields.", "Write `name: …` and `description: …`.")]
    problems = []
    for key, value in fields.items():
        if key not in FIELD_TYPES:
            mend = f"Move it under `metadata`. The fields are: {', '.join(FIELD_TYPES)}."
            problems.append(problem(f"The field {key!r} is not in the agentskills.io specification.", mend))
        elif value is not None and not isinstance(value, FIELD_TYPES[key]):
            mend = "Write it as `key: value` lines." if key == "metadata" else "Put it in quotes."
            problems.append(problem(f"The value of `{key}` has the wrong type.", mend))
    return problems


def _violations(fields: dict[str, str], skill: Skill) -> Iterator[tuple[str, str]]:
    for key in ("name", "description"):
        if not fields.get(key):
            yield f"There is no {key}.", f"Add `{key}: …` between two `---` lines at the top."
    for key, limit in MAX_CHARACTERS.items():
        if (length := len(fields.get(key, ""))) > limit:
            yield f"The {key} has {length:,} characters.", f"Shorten it to {limit:,}."
    if name := fields.get("name"):
        if not NAME.fullmatch(name) or name != name.lower():
            yield f"The name {name!r} is not valid.", "Use lower-case letters, digits and single hyphens."
        folder = portable_name(Path(skill.folder.name))
        if skill.filename == "SKILL.md" and name != folder:
            yield f"The name {name!r} differs from the folder's, {folder!r}.", "Rename one of them."


def linked_paths(text: str) -> list[Path]:
    """Return the files that a Markdown text links to, relative to itself."""
    targets = [bracketed or bare for bracketed, bare in LINK.findall(CODE.sub("", text))]
    names = [unquote(re.split("[#?]", target)[0]) for target in targets]
    return [local_path(name) for name in dict.fromkeys(names) if name and not NOT_A_FILE.search(name)]


def quoted_paths(text: str) -> list[Path]:
    """Return the files that a Markdown text quotes as `references/…`."""
    return [local_path(name) for name in QUOTED_REFERENCE.findall(text)]
