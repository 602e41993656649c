"""Reads the objects in another tool's files one key at a time, and remembers which keys were not read."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NoReturn

from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits
from skillbench.loading.documents import parse_yaml, read_bytes, require_text
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import Source
from skillbench.loading.frontmatter import FRONTMATTER
from skillbench.loading.listings import paths_named
from skillbench.loading.project import EVALS_FOLDERS

EVAL_YAML_NAMES = ("eval.yaml", "eval.yml", "*.eval.yaml")
BARE_PATH = re.compile(r"[\w.][\w./\\-]*\.(md|txt)", re.IGNORECASE)
"""A text that is only the path of a document. Sent as it is, it would tell a model nothing."""


@dataclass
class Node:
    """An object in a file. An absent key is read as empty, and a value of the wrong kind is an error."""

    data: dict[str, object]
    findings: Findings
    _read: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, value: object, findings: Findings) -> "Node":
        """Wrap a parsed value, which must be an object or nothing."""
        if value is not None and not isinstance(value, dict):
            _refuse("an object with named fields", value, findings)
        return cls({str(key): item for key, item in (value or {}).items() if item is not None}, findings)

    @classmethod
    def from_file(cls, source: Source, findings: Findings) -> "Node":
        """Read a JSON or YAML file."""
        return cls.of(source.document, replace(findings, file=source.path, place=""))

    @classmethod
    def from_markdown(cls, source: Source, findings: Findings) -> tuple["Node", str]:
        """Read the frontmatter and the body of a Markdown file."""
        text = read_text(source)
        frontmatter = FRONTMATTER.match(text)
        # The newline keeps the file's line numbers.
        fields = parse_yaml(f"\n{frontmatter[1]}", source.path) if frontmatter else None
        body = text[frontmatter.end() if frontmatter else 0 :].strip()
        return cls.of(fields, replace(findings, file=source.path, place="")), body

    def __contains__(self, key: str) -> bool:
        return key in self.data

    def get(self, key: str) -> object:
        """Return a value of any kind, or None."""
        self._read.add(key)
        return self.data.get(key)

    def text(self, key: str) -> str:
        """Return a text, or an empty one."""
        return _as_text(self.get(key), self.findings.at(key))

    def required(self, key: str) -> str:
        """Return a text that must not be empty."""
        if not (text := self.text(key)):
            message = (
                f"There is no `{key}`, or it is empty; the keys found are: {', '.join(self.data) or 'none'}."
            )
            raise InputError(Problem(message, f"Add `{key}`.", self.findings.file, self.findings.place))
        return text

    def items(self, key: str) -> list[tuple[object, Findings]]:
        """Return the items of a list, each with its place. A single item stands for a list of one."""
        value = self.get(key)
        if isinstance(value, list):
            return [(item, self.findings.at(key, index)) for index, item in enumerate(value)]
        return [] if value is None else [(value, self.findings.at(key))]

    def texts(self, key: str) -> list[str]:
        """Return the texts of a list, without the empty ones."""
        return list(filter(None, (_as_text(item, here) for item, here in self.items(key))))

    def child(self, key: str) -> "Node":
        """Return the object under a key."""
        return Node.of(self.get(key), self.findings.at(key))

    def children(self, key: str) -> list["Node"]:
        """Return the objects of a list."""
        return [Node.of(item, here) for item, here in self.items(key)]

    def flag(self, key: str, *, default: bool = False) -> bool:
        """Return a value that is true or false."""
        value = self.get(key)
        if value is None:
            return default
        if str(value).lower() not in ("true", "false", "yes", "no"):
            _refuse("true or false", value, self.findings.at(key))
        return str(value).lower() in ("true", "yes")

    def number(self, key: str, default: float = 0) -> float:
        """Return a number that is not negative."""
        value = self.get(key)
        if value is None:
            return default
        with suppress(ValueError):
            if 0 <= (number := float(str(value))) < math.inf:
                return number
        return _refuse("a number of at least 0", value, self.findings.at(key))

    def allow(self, *keys: str) -> None:
        """Accept keys that make no difference here, such as the other tool's choice of a grading model."""
        self._read.update(keys)

    def unread(self, *harmless: str) -> list[str]:
        """List the keys that hold something, have not been read, and are not among the harmless ones."""
        keys = (key for key, value in self.data.items() if value not in ("", [], {}))
        return [key for key in keys if key not in (*self._read, *harmless) and not key.startswith(("_", "$"))]


def _as_text(value: object, findings: Findings) -> str:
    if isinstance(value, dict | list):
        _refuse("text", value, findings)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _refuse(expected: str, value: object, findings: Findings) -> NoReturn:
    message = f"Expected {expected}, but found {value!r:.60}."
    raise InputError(Problem(message, "Change the value.", findings.file, findings.place))


def read_text(source: Source) -> str:
    """Return the text of a file that a suite refers to."""
    return require_text(read_bytes(source.path, limits.EVALS_BYTES), source.path)


def has_line(path: Path, pattern: str) -> bool:
    """Return whether a YAML file has a line that starts so. Even a file with a fault can be told by that."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        return False
    with suppress(InputError, OSError):
        return bool(re.search(f"^(?:{pattern})", read_text(Source(path)), re.MULTILINE))
    return False


def eval_yaml_files(folder: Path) -> list[Path]:
    """Return the files with the name that several tools give to a suite, unless they are parts of one."""
    homes = [home for home in (*EVALS_FOLDERS, ".") if len(vally_files(folder / home)) < 2]
    return paths_named(folder, homes, EVAL_YAML_NAMES)


def vally_files(folder: Path) -> list[Path]:
    """Return the files of a folder that Vally runs together, except for those of trigger queries."""
    paths = paths_named(folder, ["."], ["*eval.y*ml"])
    return [path for path in paths if "trigger" not in path.name and has_line(path, "stimuli:")]
