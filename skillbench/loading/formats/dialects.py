"""Respells the cases of home-grown suites, whose authors each chose their own names for the same parts."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TypeGuard

from skillbench.core.check import split_name
from skillbench.loading.formats.fields import (
    CASE_LISTS,
    PROMPT_KEYS,
    TURN_KEYS,
    AssertionForm,
    CaseForm,
    keys_of,
)
from skillbench.loading.formats.opening import label_says_it_opens, names_expected_skills, says_it_opens

OTHER_CASE_LISTS = re.compile(
    r"([a-z]+_)?(cases|evals|evaluations|scenarios|tests)|(test_|eval_)?(tasks|prompts|questions|fixtures)"
    r"|behaviou?r(s|al)?"
)
SET_ASIDE = re.compile(
    r"disabled|skip(ped)?|deferred|pending|planned|future|retired|removed|deprecated|old|legacy|draft|example"
    r"|infeasible|invalid|manual|holdout|archived?"
)
"""A list or a file with such a word in its name is not for an ordinary run."""
OTHER_PURPOSE = re.compile(r"(negative|trigger|activation|routing)_")
OTHER_PROMPT_KEYS = re.compile(
    r"user_(prompt|request|message|input|query|says)|(test|task|input|eval)_prompt|prompt_(text|file|path)"
    r"|request|utterance|invoke|instruction"
)
REFERENCE_ANSWER = re.compile(r"(expected|reference|ideal|golden|correct)_answer")
OTHER_NAMES = {
    "files": re.compile(r"(fixture|input|context)_files|attachments"),
    "turns": re.compile(r"user_(turns|messages)|follow_?up(_prompts|_messages)?|prompt_sequence"),
    "user": re.compile(r"(user|simulated)_(replies|responses|answers)"),
}
"""These are read only if they hold texts."""
GROUPS = ("input", "inputs", "context", "expect", "expected", "expected_output", "execution", "validation")
"""The keys under which authors put several parts of a case together."""
OWN_KEYS = keys_of(CaseForm)
GROUPED_KEYS = {*PROMPT_KEYS, "assertions", "expectations", "expected_output", "files", "setup"}

KIND_KEYS = ("type", "kind", "category")


@lru_cache(maxsize=4096, typed=True)  # Every case of every file has the same few keys.
def snake_case(key: object) -> str:
    """Return `should_trigger` for `shouldTrigger` or `should-trigger`. A note keeps its leading mark."""
    return str(key) if str(key).startswith(("_", "$")) else "_".join(split_name(str(key)))


def case_lists(document: object) -> dict[str, object]:
    """Return what should be lists of cases, by their keys. A document that is itself a list has no key."""
    if not isinstance(document, dict):
        return {"": document}
    return {
        key: value
        for key, value in document.items()
        if (key in CASE_LISTS and value is not None)
        or (_is_for_cases(snake_case(key)) and lists_cases(value))
    }


def _is_for_cases(key: str) -> bool:
    return bool(OTHER_CASE_LISTS.fullmatch(key)) and not OTHER_PURPOSE.match(key) and not is_set_aside(key)


def is_set_aside(name: str) -> bool:
    """Return whether the name of a list or a file, such as `deferred_evals`, keeps its cases from a run."""
    return any(map(SET_ASIDE.fullmatch, split_name(name)))


def lists_cases(value: object) -> bool:
    """Return whether a value is a list with a case or a query in it."""
    return isinstance(value, list) and any(map(is_single_case, value))


def holds_cases(document: object) -> bool:
    """Return whether a document is a case, or has a list of them."""
    return is_single_case(document) or any(map(lists_cases, case_lists(document).values()))


def is_single_case(document: object) -> bool:
    """Return whether a document is one case or query, rather than a list of them."""
    if not isinstance(document, dict):
        return False
    has_prompt = any(
        key in (*PROMPT_KEYS, *TURN_KEYS) or OTHER_PROMPT_KEYS.fullmatch(snake_case(key)) for key in document
    )
    return has_prompt and not case_lists(document)


def respelt(case: object) -> object:
    """Return a case with our own name for each part that is understood. The others keep theirs."""
    if not isinstance(case, dict):
        return case
    fields: dict[str, object] = {}
    written = dict(_ungrouped(case))
    prompt_keys = [key for key in PROMPT_KEYS if written.get(key)]
    for key, value in written.items():
        if key in prompt_keys[1:] and value == written[prompt_keys[0]]:
            continue  # One file may serve two tools, with the prompt under the key of each.
        name, meaning = _translated(key, value, has_prompt=bool(prompt_keys))
        if name == key or (name not in written and name not in fields):
            fields[name] = meaning
        elif meaning != written.get(name, fields.get(name)):
            fields[key] = value
    if "should_trigger" not in fields and (marks := _marks_in_labels(fields)):
        fields["should_trigger"] = marks[0]
    return fields


def _ungrouped(case: dict[object, object]) -> Iterator[tuple[str, object]]:
    """Yield the fields of a case and of its groups. Those of a group get names such as `expect.contains`."""
    for key, value in case.items():
        if not isinstance(value, dict) or not _is_group(key, value):
            yield str(key), value
            continue
        for inner, item in value.items():
            is_part = inner in GROUPED_KEYS or OTHER_PROMPT_KEYS.fullmatch(str(inner))
            if is_part and (inner == key or inner not in case):
                yield inner, item
            elif "prompt" in case:  # What an agent prints is its answer. An `input` may be a mere command.
                yield f"{key}.{inner}".replace(".stdout_", ".output_"), item
            else:
                yield f"{key}.{inner}", item


def _is_group(key: object, fields: dict[object, object]) -> bool:
    """Return whether an object holds several parts of a case. Under `assertions`, it may be one assertion."""
    if key in ("assertions", "expectations", "checks"):
        return keys_of(AssertionForm).difference(["contains"]).isdisjoint(fields)
    return key in GROUPS


def _translated(key: str, value: object, *, has_prompt: bool) -> tuple[str, object]:
    name = key if "." in key else snake_case(key)
    opens = says_it_opens(key)
    # The flag is compared as text, since a table holds nothing else.
    if opens is not None and (flag := str(value).strip().lower()) in ("true", "false"):
        return "should_trigger", (flag == "true") == opens
    if (
        name in ("expect", "expected")
        and isinstance(value, str)
        and (mark := says_it_opens(value)) is not None
    ):
        return "should_trigger", mark
    if names_expected_skills(key, value):
        return "expected_skill", value or None
    if OTHER_PROMPT_KEYS.fullmatch(name) and not has_prompt:
        return ("prompt_file" if name in ("prompt_file", "prompt_path") else "prompt"), value
    if name == "tools" and isinstance(value, str) and not _is_flag(value):
        return name, value.split(",")
    if REFERENCE_ANSWER.fullmatch(name) and isinstance(value, str):
        return "ground_truth", value
    if name == "expected_output" and isinstance(value, list):
        return "expected_outputs", value
    if (name in ("files", "fixtures") or OTHER_NAMES["files"].fullmatch(name)) and _holds_contents(value):
        return "files", [{"path": path, "content": content} for path, content in value.items()]
    for own, other in OTHER_NAMES.items():
        if other.fullmatch(name) and _holds_texts(value, by_name=own == "user") and not _is_elsewhere(value):
            return own, value
    return (name if name in OWN_KEYS else key), value


def _marks_in_labels(fields: dict[str, object]) -> list[bool]:
    return [mark for key in KIND_KEYS if (mark := label_says_it_opens(fields.get(key))) is not None]


def _holds_texts(value: object, *, by_name: bool) -> bool:
    items = list(value.values()) if by_name and isinstance(value, dict) else value
    return isinstance(items, list) and bool(items) and all(isinstance(item, str) for item in items)


def _holds_contents(value: object) -> TypeGuard[dict[str, str]]:
    """Return whether a value gives the text of each of some files. A single line may only describe one."""
    if not isinstance(value, dict) or not _holds_texts(value, by_name=True):
        return False
    are_paths = all(re.fullmatch(r"\S*[./]\S+|[A-Z]\w+", str(path)) for path in value)
    return are_paths and any("\n" in text for text in value.values())


def _is_elsewhere(paths: object) -> bool:
    """Return whether a list has a path in its author's home. Its case is skipped, and the others run."""
    return isinstance(paths, list) and any(str(path).startswith("~/") for path in paths)


def _is_flag(text: str) -> bool:
    """Return whether a text stands for true or false, as the cell of a spreadsheet does."""
    return text.strip().lower() in ("true", "false", "yes", "no", "y", "n", "t", "f", "on", "off", "1", "0")
