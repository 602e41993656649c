"""Turn a typed check, under any of its usual names, into one that code can run."""

import math
import re
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Literal

import regex

from skillbench.core.assertion import Check, CommandCheck, FileCheck, TextCheck, ToolCheck
from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits
from skillbench.loading.formats.fields import CheckForm

# Authors name a type by putting the same few words gather, so we read the words and not the name.
SYNONYMS = {
    "": "output response answer content text string phrase does must should is has",
    "not": "not no none never forbidden",
    "not contains": "absent excludes",
    "contains": "contains contain includes include substring",
    "contains caseless": "icontains",
    "regex": "regex regexp pattern matches match grep",
    "file": "file files",
    "folder": "folder dir directory",
    "exists": "exists exist created",
    "called": "called call used",
    "succeeds": "succeeds passes",
}
WORDS = {word: meaning.split() for meaning, words in SYNONYMS.items() for word in words.split()}
TEXT_WORDS = {"contains", "regex", "any", "all", "caseless"}

Kind = Literal["text", "file", "content", "tool", "command"]


def _words(type_name: str) -> set[str]:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type_name).lower())
    return {meaning for word in words for meaning in WORDS.get(word, [word])}


def is_negated(type_name: str) -> bool:
    return "not" in _words(type_name)


def forbids(type_name: str) -> bool:
    """As `must_not` and `not_contains` do. `no_regression` is only a category."""
    return is_negated(type_name) and (_words(type_name) == {"not"} or kind_of(type_name) is not None)


@lru_cache(maxsize=256)
def kind_of(type_name: str) -> Kind | None:
    """What a type checks, or None for a type that is not known."""
    words = _words(type_name)
    if {"not", "all"} <= words:  # Either "none of these" or "not every one".
        return None
    subject = words - {"not"}
    if subject in ({"file", "exists"}, {"folder", "exists"}) or subject - {"file", "regex", "exists"} == {
        "glob"
    }:
        return "file"
    if subject == {"tool", "called"}:
        return "tool"
    if words == {"command", "succeeds"}:
        return "command"
    if subject - {"file"} <= TEXT_WORDS and subject & {"contains", "regex"}:
        return "content" if "file" in subject else "text"
    return None


def build_check(type_name: str, form: CheckForm) -> Check | None:
    """None if the type is not known, or its operands are not the ones that it takes."""
    words = _words(type_name)
    holds = "not" not in words
    match kind_of(type_name), form.operands:
        case "text", [("value" | "pattern", values)]:
            return _text_check(values, words, form)
        case "text" | "content", [("value" | "pattern", values), ("path", [glob])]:
            return FileCheck(glob=_inside_trial(glob), content=_text_check(values, words, form))
        case "file", [("path" | "value", [glob])]:
            return FileCheck(glob=_inside_trial(glob), folder="folder" in words, present=holds)
        case "file", [("pattern", [glob])] if "glob" in words:
            return FileCheck(glob=_inside_trial(glob), present=holds)
        case "tool", [("tool" | "value", [tool])]:
            return ToolCheck(tool=tool, called=holds)
        case "command", [("command" | "value", [command])]:
            return CommandCheck(command=command)
    return None


def _text_check(values: list[str], words: set[str], form: CheckForm) -> TextCheck:
    is_regex = bool(form.pattern) or "regex" in words
    return TextCheck(
        values=tuple(map(valid_pattern, values) if is_regex else values),
        need="none" if "not" in words else "any" if "any" in words else "all",
        regex=is_regex,
        ignore_case=form.ignore_case or not form.case_sensitive or "caseless" in words,
    )


def _inside_trial(glob: str) -> str:
    path = PurePosixPath(glob.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise InputError(Problem(f"{glob!r} is not inside the trial's folder.", "Use a relative path."))
    return path.as_posix()


def valid_pattern(pattern: str) -> str:
    """Compile now, so that a bad pattern is found before any spending."""
    if len(pattern) > limits.PATTERN_CHARACTERS or _repeats(pattern) > limits.PATTERN_REPEATS:
        limit = f"{limits.PATTERN_CHARACTERS:,} characters or {limits.PATTERN_REPEATS:,} repeats"
        raise InputError(
            Problem(f"The pattern {pattern!r:.60} is over the limit of {limit}.", "Simplify it.")
        )
    try:
        regex.compile(pattern)
    except Exception as error:  # Besides its own error, the compiler raises half a dozen built-in ones.
        mend = "Mend it, or put \\ before each character that is meant literally."
        raise InputError(
            Problem(f"{pattern!r:.80} is not a valid regular expression: {error}.", mend)
        ) from None
    return pattern


def _repeats(pattern: str) -> int:
    """A bound on the pattern's length once unrolled, as if every counted group held all the others."""
    of_groups = [int(count) or 1 for count in re.findall(r"\)\s*\{(\d{1,30})", pattern)]
    of_atoms = [int(count) for count in re.findall(r"(?<!\))\{(\d{1,30})", pattern)]
    return math.prod(of_groups) * (sum(of_atoms) or 1)


def describe(check: Check) -> str:
    """The check as a sentence, for one that comes without prose."""
    match check:
        case TextCheck():
            return f"The answer {_describe_text(check)}"
        case FileCheck(content=TextCheck() as content):
            return f"The file {check.glob} {_describe_text(content)}"
        case FileCheck():
            return (
                f"{'A' if check.present else 'No'} {'folder' if check.folder else 'file'} {check.glob} exists"
            )
        case ToolCheck():
            return f"The tool {check.tool} is {'called' if check.called else 'not called'}"
        case CommandCheck():
            return f"The command `{check.command}` succeeds"


def _describe_text(check: TextCheck) -> str:
    verb, denial = ("matches", "does not match") if check.regex else ("contains", "does not contain")
    values = [f"/{value}/" if check.regex else f'"{value}"' for value in check.values]
    joined = (" and " if check.need == "all" else " or ").join(values)
    return (
        f"{denial if check.need == 'none' else verb} {joined}{', in any case' if check.ignore_case else ''}"
    )
