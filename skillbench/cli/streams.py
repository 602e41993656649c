"""Escapes our output, so that a CI service does not take any of it for a command.

GitHub runs a line that starts with `::`, even after spaces. GitHub, Azure and TeamCity run `##[`, `##vso[`
and `##teamcity[` anywhere in a line. Names, assertions and answers can hold any of these.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

_LINE_BREAKS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_BLANK = rf"[^\S{_LINE_BREAKS}]|[\x00\u200b-\u200f\u2060\ufeff]|\x1b\[[\d;]*m"
# The last character of a match is the one to escape.
_LOG_COMMAND = re.compile(rf"(?<![^{_LINE_BREAKS}])(?:{_BLANK})*:(?=:)|##[A-Za-z]*\[")
_SCRIPT_OR_STYLE = re.compile(r"(<script\b.*?</script>|<style\b.*?</style>)", re.DOTALL)


def _escape(text: str, template: str) -> str:
    """Rewrite one character of each log command, by a template that takes the character or its code."""
    if "::" not in text and "##" not in text:
        return text  # Far quicker than the pattern, on a report of many megabytes.

    def rewrite(command: re.Match[str]) -> str:
        last = command[0][-1]
        return command[0][:-1] + template.format(character=last, code=ord(last))

    return _LOG_COMMAND.sub(rewrite, text)


def escape_text(text: str) -> str:
    """Break each log command with a backslash, which Markdown does not show."""
    return _escape(text, "\\{character}")


def escape_json(text: str) -> str:
    """Break each log command so that a JSON parser still reads the same strings."""
    return _escape(text, "\\u{code:04x}")


def escape_xml(text: str) -> str:
    """Break each log command so that an XML or HTML parser still reads the same text."""
    return _escape(text, "&#{code};")


def escape_html(page: str) -> str:
    """Break each log command in a page. Its scripts hold the user's text as JSON; its styles hold none."""
    parts = []
    for part in _SCRIPT_OR_STYLE.split(page):
        if part.startswith("<script"):
            parts.append(escape_json(part))
        elif part.startswith("<style"):
            parts.append(part)
        else:
            parts.append(escape_xml(part))
    return "".join(parts)


class _SafeStream:
    """A text stream that escapes log commands, and ignores a pipe that was closed, as by `head`."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with _ignoring_closed_pipe(self._stream):
            self._stream.write(escape_text(text))
            self._stream.flush()
        return len(text)


@contextmanager
def safe_streams() -> Iterator[None]:
    """Escape all text that is written to standard output and error, by us or by a library."""
    stdout = cast(TextIO, _SafeStream(sys.stdout))
    stderr = cast(TextIO, _SafeStream(sys.stderr))
    with redirect_stdout(stdout), redirect_stderr(stderr):
        yield


def write_escaped(document: str) -> None:
    """Write a document to standard output as it is, since it was escaped by its own format's rules."""
    with _ignoring_closed_pipe(sys.stdout):
        sys.stdout.buffer.write(document.encode(errors="replace"))
        sys.stdout.buffer.flush()


@contextmanager
def _ignoring_closed_pipe(stream: TextIO) -> Iterator[None]:
    """Discard the rest of the output once its reader has gone. Typer and Rich would exit with 1."""
    try:
        yield
    except BrokenPipeError:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, stream.fileno())
        os.close(nowhere)
