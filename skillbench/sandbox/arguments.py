"""Compares the arguments of a tool call with what a mock or a check asks of them."""

import json
import re
from collections.abc import Mapping
from decimal import Decimal

import regex

from skillbench.sandbox.shell import SandboxError

MISSING = object()
PATTERN = re.compile(r"/(.+)/([ims]*)", re.DOTALL)
PATTERN_SECONDS = 5.0
TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


def value_at(arguments: Mapping[str, object], path: str) -> object:
    """Return the argument at a dotted path such as `labels.0.name`, or `MISSING`."""
    if path in arguments:
        return arguments[path]
    value: object = arguments
    for step in path.split("."):
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        value = value.get(step, MISSING) if isinstance(value, Mapping) else MISSING
    return value


def as_written(value: object) -> str:
    """Return text as it is, a missing value as nothing, and anything else as JSON."""
    if value is MISSING:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def is_equal(wanted: object, given: object) -> bool:
    """Whether two values are written alike. An evals file's decimals are read as text, so 1.5 is "1.5"."""
    if isinstance(wanted, dict) and isinstance(given, dict):
        return wanted.keys() == given.keys() and all(is_equal(wanted[key], given[key]) for key in wanted)
    if isinstance(wanted, list) and isinstance(given, list):
        return len(wanted) == len(given) and all(map(is_equal, wanted, given))
    if isinstance(given, int | float) and re.fullmatch(r"-?\d+(\.\d+)?", as_written(wanted)):
        return not isinstance(given, bool) and Decimal(as_written(wanted)) == Decimal(str(given))
    return given is not MISSING and as_written(wanted) == as_written(given)


def is_found(pattern: str, value: object) -> bool:
    """Whether a regular expression is found in a value."""
    if value is MISSING:
        return False
    try:
        return regex.search(pattern, as_written(value), timeout=PATTERN_SECONDS) is not None
    except TimeoutError:
        raise SandboxError(f"The pattern {pattern!r:.60} took too long. Simplify it.") from None


def pattern_in(expected: object) -> str | None:
    """Return the regular expression of an expectation that is written as `/pattern/flags`."""
    match = PATTERN.fullmatch(expected) if isinstance(expected, str) else None
    if not match:
        return None
    return f"(?{match[2]}){match[1]}" if match[2] else match[1]


def unmet(expectations: Mapping[str, object], arguments: Mapping[str, object]) -> list[str]:
    """List the paths at which the arguments are not as expected."""
    return [
        path for path, expected in expectations.items() if not _meets(expected, value_at(arguments, path))
    ]


def _meets(expected: object, given: object) -> bool:
    if isinstance(expected, str) and expected in TYPES:
        return type(given) in TYPES[expected]
    if pattern := pattern_in(expected):
        return is_found(pattern, given)
    allowed = [expected, *expected] if isinstance(expected, list) else [expected]
    return any(is_equal(value, given) for value in allowed)
