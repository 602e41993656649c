"""Compares versions of a skill or of its evals, whatever their line endings and trailing spaces."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass

from pydantic import BaseModel

from skillbench.core.skill import Skill
from skillbench.loading.documents import as_text

TRAILING_SPACE = re.compile(r"(?<![ \t\r])[ \t\r]+$", re.MULTILINE)
# In a script, a space after a backslash ends a command that would otherwise go on.
ENDED_COMMAND = re.compile(rb"\\(?=[ \t]+$)", re.MULTILINE)


def reads_the_same(skill: Skill, other: Skill) -> bool:
    """Return whether two versions of a skill differ at most in the white space that ends their lines."""
    return trimmed(_files(skill)) == trimmed(_files(other))


def trimmed(value: object) -> object:
    """Return a form of a value for comparing, in which no text has white space at the ends of its lines."""
    match value:
        case str():
            return TRAILING_SPACE.sub("", value).rstrip("\n")
        case bytes() if (text := as_text(value)) is not None:
            return trimmed(text)
        case tuple() | list():
            return list(map(trimmed, value))
        case Mapping():
            return {key: trimmed(each) for key, each in value.items()}
        case BaseModel():
            names = [name for name, field in type(value).model_fields.items() if not field.exclude]
        case _ if is_dataclass(value):
            names = [field.name for field in fields(value) if field.compare]
        case _:
            return value
    return type(value), [trimmed(getattr(value, name)) for name in names]


def _files(skill: Skill) -> dict[str, bytes]:
    # A plugin's own text is made from its skills' descriptions, where YAML may have folded such spaces in.
    return {
        f"{home}/{name}": ENDED_COMMAND.sub(rb"\\;", data) if name in part.resources else data
        for home, part in skill.parts.items()
        for name, data in part.files.items()
    }
