"""Builds the typed checks and the mock results that most other tools have."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from pydantic import JsonValue, ValidationError

from skillbench.core.check import Check
from skillbench.loading.documents import with_numbers
from skillbench.loading.formats.staging import Unsupported
from skillbench.scorers.checks.call_log import CallFilter
from skillbench.scorers.checks.calls import CallCountCheck
from skillbench.scorers.checks.file import FileCheck, inside_trial
from skillbench.scorers.checks.logic import AnyCheck
from skillbench.scorers.checks.text import TextCheck, valid_pattern

Need = Literal["all", "any", "none"]
COPILOT_TOOLS = {"view": "Read", "create": "Write", "powershell": "Bash"}
"""The tools of GitHub Copilot whose names differ from the usual ones by more than their case."""
TOOL_NAMES = re.compile(r"(?:\(\?i\))?(?:\^|\.\*)?(?:\((?:\?:)?)?([\w|-]+)\)?\$?")
NO_SUCH_CHECK = "skillbench has no such check."
RUNS_CODE = "It runs code of its own. Write it as a pattern, a command or a sentence."
ALWAYS_HOLDS = "Here a trial that does not finish is reported, and is not scored."


def phrases(values: Iterable[str], need: Need = "all", *, ignore_case: bool = False) -> TextCheck:
    """Build a search for literal text."""
    if not (values := tuple(values)):
        raise Unsupported("It has nothing to look for.")
    return TextCheck(values=values, need=need, ignore_case=ignore_case)


def patterns(values: Iterable[str], need: Need = "all", *, ignore_case: bool = False) -> TextCheck:
    """Build a search for regular expressions."""
    search = phrases(map(portable_pattern, values), need, ignore_case=ignore_case)
    return search.model_copy(update={"regex": True})


def portable_pattern(pattern: str) -> str:
    """Rewrite the few forms of JavaScript's and .NET's patterns that Python spells in another way."""
    rewrites = (
        (r"\\k<(\w+)>", lambda match: f"(?P={match[1]})"),
        (r"\\u\{([0-9a-fA-F]{1,6})\}", lambda match: f"\\U{match[1]:0>8}"),
        (r"\[\^\](?![^\[\]]*(?<!\\)\])", lambda _: r"[\s\S]"),
    )
    for form, rewrite in rewrites:
        pattern = re.sub(rf"(?<!\\){form}", rewrite, pattern)
    return valid_pattern(pattern)


def file_exists(glob: str, *, present: bool = True) -> FileCheck:
    """Build a check that a file is, or is not, in the trial's folder."""
    return FileCheck(glob=inside_trial(glob), present=present)


def file_holds(glob: str, search: TextCheck) -> FileCheck:
    """Build a search of a file, which fails if there is no such file."""
    return FileCheck(glob=inside_trial(glob), content=search)


def call_of(tool: str, input_match: str = "", arguments: Mapping[str, JsonValue] | None = None) -> CallFilter:
    """Describe the calls of a tool."""
    try:
        return CallFilter(
            tool=COPILOT_TOOLS.get(tool, tool),
            input_match=portable_pattern(input_match),
            arguments=dict(arguments or {}),
        )
    except ValidationError:
        raise Unsupported("It names no tool.") from None


def tools_in(pattern: str) -> list[str]:
    """Return the tools that a pattern such as `^(edit|bash)$` lists."""
    if not (names := TOOL_NAMES.fullmatch(pattern)):
        raise Unsupported("It names its tools by a pattern. List their names.")
    return names[1].split("|")


def any_of(checks: Sequence[Check]) -> Check:
    """Build a check that passes if one of some others does."""
    return checks[0] if len(checks) == 1 else AnyCheck(checks=tuple(checks))


def is_called(call: CallFilter, *, called: bool = True) -> Check:
    """Build a check that there is, or is not, such a call."""
    return CallCountCheck(call=call) if called else CallCountCheck(call=call, min=0, max=0)


def as_result(value: object) -> str:
    """Return what a mock answers: a text as it is, and any other data as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(with_numbers(value), ensure_ascii=False)
