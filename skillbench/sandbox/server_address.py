"""Reads the value of `--mcp`, which names a real MCP server and says how to reach it."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from string import Template
from typing import NoReturn, Self

from skillbench.core.errors import InputError, Problem

NAME = re.compile(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)*")
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
HEADER = re.compile(r"([\w-]+): *(\S.*)")


@dataclass(frozen=True)
class ServerAddress:
    name: str
    written: str = field(repr=False)
    """The option as it was given, with no variable filled in."""
    url: str | None = field(default=None, repr=False)
    command: tuple[str, ...] = field(default=(), repr=False)
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The headers for a URL, or the environment variables for a command."""

    @classmethod
    def parse(cls, option: str) -> Self:
        """Read `NAME=[VARIABLE=VALUE...] COMMAND` or `NAME=URL ["Header: value"...]`."""
        name, _, rest = option.partition("=")
        if not NAME.fullmatch(name) or not rest.strip():
            _refuse("A server needs a name and a command or URL.", "Write --mcp 'time=uvx mcp-server-time'.")
        try:
            words = shlex.split(rest.replace("\\", "\\\\") if os.name == "nt" else rest)
        except ValueError as error:
            _refuse(f"The value for {name} cannot be split into words: {error}.", "Check its quotes.")
        if words[0].startswith(("http://", "https://")):
            headers = [HEADER.fullmatch(word) for word in words[1:]]
            if not all(headers):
                _refuse(
                    f"Only headers may follow the URL of {name}.", 'Write each as "Name: value", in quotes.'
                )
            return cls(
                name, option, url=words[0], secrets={each[1]: _expanded(each[2]) for each in headers if each}
            )
        assignments = [word.split("=", 1) for word in takewhile(ASSIGNMENT.match, words)]
        if not (command := tuple(words[len(assignments) :])):
            _refuse(f"The server {name} has no command.", "Add it after the variables.")
        return cls(
            name, option, command=command, secrets={key: _expanded(value) for key, value in assignments}
        )


def _expanded(value: str) -> str:
    """Fill in `$VARIABLE`, so that a secret need not be written on a command line."""
    template = Template(value)
    for variable in template.get_identifiers():
        if variable not in os.environ:
            _refuse(f"The variable {variable} is not set.", "Set it, or write $$ for a dollar sign.")
    return template.safe_substitute(os.environ)


def _refuse(message: str, mend: str) -> NoReturn:
    """Raise an error that does not repeat the option's value, which may hold a secret."""
    raise InputError(Problem(message, mend, place="--mcp"))
