"""Reads files as text, and parses JSON, JSON Lines and YAML, within the size limits."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

import webencodings
import yaml

from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits

SUFFIXES = (".json", ".yaml", ".yml", ".jsonl")
TABLE_SUFFIXES = (".csv", ".tsv")
SURROGATE = re.compile("[\ud800-\udfff]")


class MalformedError(InputError):
    """A document's syntax is wrong, as opposed to its size."""


class DecimalText(str):
    """A number with a fraction, kept as it is written. A check that looks for 1.10 must not look for 1.1."""

    __slots__ = ()


def with_numbers(value: object) -> Any:
    """Return parsed data with its decimals as numbers, for data that is passed on as JSON."""
    if isinstance(value, dict):
        return {str(key): with_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_numbers(item) for item in value]
    return float(value) if isinstance(value, DecimalText) else value


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a file, and raise `InputError` if it is missing or has more than `limit` bytes."""
    if not path.is_file():
        raise InputError(Problem("There is no such file.", "Check the path.", path))
    if (size := path.stat().st_size) > limit:
        message = f"The file has {size:,} bytes, over the limit of {limit // limits.MB} MB."
        raise InputError(Problem(message, "Make it smaller.", path))
    return path.read_bytes()


def as_text(data: bytes) -> str | None:
    """Decode UTF-8, or UTF-16 with a BOM, and normalise its newlines. Return None for anything else."""
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else text.replace("\r\n", "\n").replace("\r", "\n")


def require_text(data: bytes, path: Path) -> str:
    """Decode a file's content as `as_text` does, and raise `InputError` if it is not text."""
    if (text := as_text(data)) is None:
        raise InputError(Problem("The file's encoding is not UTF-8.", "Save it as UTF-8 text.", path))
    return text


def read_document(path: Path) -> object:
    """Parse a file as YAML, JSON Lines or JSON, according to its suffix."""
    text = require_text(read_bytes(path, limits.EVALS_BYTES), path)
    if not text.strip():
        raise InputError(Problem("The file is empty.", "Fill it in, or remove it.", path))
    match path.suffix.lower():
        case ".yaml" | ".yml":
            return parse_yaml(text, path)
        case ".jsonl" | ".ndjson":
            return list(json_lines(text, path).values())
        case _:
            return _parse_json(text, path)


def _parse_json(text: str, path: Path, first_line: int = 1) -> object:
    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        _refuse_duplicate_keys((key for key, _ in pairs), path, f"the object that starts {pairs[:1]!s:.80}")
        return dict(pairs)

    try:
        data = json.loads(text, object_pairs_hook=unique, parse_float=DecimalText)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        mend = "Fix the syntax there; JSON allows no comments or trailing commas."
        raise MalformedError(Problem(f"Not valid JSON: {error.msg}.", mend, path, place)) from None
    except RecursionError:
        _refuse_nesting(path)
    except ValueError:
        raise InputError(Problem("A number has too many digits.", "Put it in quotes.", path)) from None
    _check_size(data, path)
    return data


def json_lines(text: str, path: Path) -> dict[int, object]:
    """Parse JSON Lines, and return each record by the number of its line."""
    # `splitlines` would also break at characters that a JSON string may hold.
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > limits.CASES:
        raise InputError(Problem(f"The file is over the limit of {limits.CASES:,} lines.", "Split it.", path))
    records = {}
    problems: list[Problem] = []
    for number, line in lines:
        try:
            records[number] = _parse_json(line, path, number)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)
    return records


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """A YAML loader that keeps `no`, `1.10`, `007` and dates as text, since a check may look for them."""

    yaml_implicit_resolvers: dict[str, Any] = {}


for _tag, _pattern in {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "0|-?[1-9][0-9]{0,17}",
    "float": r"-?(0|[1-9][0-9]{0,17})\.[0-9]+",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None)
_Loader.add_constructor("tag:yaml.org,2002:float", lambda _, node: DecimalText(node.value))


def parse_yaml(text: str, path: Path) -> object:
    """Parse YAML, and refuse duplicate keys. `path` names the file in errors."""
    try:
        _check_yaml_size(text, path)
        if root := yaml.compose(text, _Loader):
            _check_yaml_keys(root, path)
        data = yaml.load(text, _Loader)
    # An explicit tag with a bad value, such as `!!int x`, raises an ordinary Python exception.
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        mark = getattr(error, "problem_mark", None)
        message = f"Not valid YAML: {getattr(error, 'problem', None) or error}."
        mend = "Check the indentation, and put quotes around text that holds `: `."
        raise MalformedError(Problem(message, mend, path, f"line {mark.line + 1}" if mark else "")) from None
    _check_size(data, path)
    return data


def _check_yaml_size(text: str, path: Path) -> None:
    """Check a document's size before it is built, since nested aliases can expand to fill the memory."""
    values = 0
    opened: list[tuple[str | None, int]] = []
    anchored: dict[str | None, int] = {}
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            anchored[event.anchor] = limits.VALUES  # An alias inside its own anchor never ends.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchored[anchor] = values - before
        values += anchored.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > limits.NESTING:
            _refuse_nesting(path)
        if values > limits.VALUES:
            _refuse_count(path)


def _check_yaml_keys(root: yaml.Node, path: Path) -> None:
    nodes = [root]
    for node in nodes:
        if isinstance(node, yaml.MappingNode):
            keys = (key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
            _refuse_duplicate_keys(keys, path, f"line {node.start_mark.line + 1}")
            nodes += [value for _, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            nodes += node.value


def _check_size(data: object, path: Path) -> None:
    values = [(data, 0)]
    characters = 0
    for value, depth in values:
        if isinstance(value, dict | list):
            children = [*value, *value.values()] if isinstance(value, dict) else value
            values += [(child, depth + 1) for child in children]
        elif isinstance(value, str):
            characters += len(value)
            if SURROGATE.search(value):
                message = f"The text {value!a:.60} holds half of a Unicode character."
                raise InputError(Problem(message, "Remove its lone \\ud… escape.", path))
        if depth > limits.NESTING:
            _refuse_nesting(path)
        if len(values) > limits.VALUES or characters > limits.EVALS_BYTES:
            _refuse_count(path)


def _refuse_duplicate_keys(keys: Iterable[str], path: Path, place: str) -> None:
    if repeated := [key for key, count in Counter(keys).items() if count > 1]:
        message = f"The key {repeated[0]!r} is a duplicate, so one of its values would be lost."
        raise MalformedError(Problem(message, "Merge the two.", path, place))


def _refuse_nesting(path: Path) -> NoReturn:
    raise InputError(
        Problem(f"The data is nested deeper than the limit of {limits.NESTING}.", "Flatten it.", path)
    )


def _refuse_count(path: Path) -> NoReturn:
    limit = f"{limits.VALUES:,} values or {limits.EVALS_BYTES // limits.MB} MB"
    raise InputError(
        Problem(f"The data is over the limit of {limit}, once any aliases are expanded.", "Split it.", path)
    )
