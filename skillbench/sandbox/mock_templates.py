"""Fills `{{input.x}}` and `{{file:...}}` into the result of a mock tool."""

import posixpath
import re
from collections.abc import Mapping

from skillbench.sandbox.arguments import as_written, value_at

PLACEHOLDER = re.compile(
    r"\{\{\s*(?:input\.(?P<input>[^\s{}]+)|file:(?P<file>(?:[^{}\n]|\{input\.[^\s{}]+\})+))\s*\}\}"
)
INPUT_IN_PATH = re.compile(r"\{input\.([^\s{}]+)\}")


class MissingFixture(Exception):
    """The arguments of a call name a file that the mock does not have."""


def fill(template: str, arguments: Mapping[str, object], fixtures: Mapping[str, str]) -> str:
    """Fill in a template, and raise `MissingFixture` if the arguments name a file that is not there."""

    def argument(path: str) -> str:
        return as_written(value_at(arguments, path))

    def replacement(match: re.Match[str]) -> str:
        if match["input"]:
            return argument(match["input"])
        name = INPUT_IN_PATH.sub(lambda inner: argument(inner[1]), _file_of(match))
        if name not in fixtures:
            raise MissingFixture(name)
        return fixtures[name]

    return PLACEHOLDER.sub(replacement, template)


def inputs_in(template: str) -> list[str]:
    """List the paths of the arguments that a template uses."""
    direct = [match["input"] for match in PLACEHOLDER.finditer(template) if match["input"]]
    return direct + [path for file in files_in(template) for path in INPUT_IN_PATH.findall(file)]


def files_in(template: str) -> list[str]:
    """List the files that a template inserts. A name may hold `{input.x}`."""
    return [_file_of(match) for match in PLACEHOLDER.finditer(template) if match["file"]]


def _file_of(match: re.Match[str]) -> str:
    return posixpath.normpath(match["file"].strip())
