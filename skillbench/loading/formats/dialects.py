"""Respells the cases of home-grown suites, whose authors each chose their own names for the same parts."""

import re
from collections.abc import Iterator

from skillbench.core.check import split_name
from skillbench.loading.formats.fields import CASE_LISTS, PROMPT_KEYS, TURN_KEYS, CaseForm, keys_of

OTHER_CASE_LISTS = re.compile(
    r"((test|eval|behaviou?r(al)?|quality|functional|output|regression|golden|edge)_)?"
    r"(cases|evals|evaluations|scenarios|tasks|tests|prompts|questions|fixtures)"
)
OTHER_PROMPT_KEYS = re.compile(
    r"user_(prompt|request|message|input|query)|request|utterance|invoke|instruction|prompt_(file|path)"
)
OTHER_NAMES = {
    "files": re.compile(r"(fixture|input|context)_files|attachments"),
    "turns": re.compile(r"user_(turns|messages)|follow_?up(_prompts|_messages)?"),
    "user": re.compile(r"(user|simulated)_(replies|responses|answers)"),
}
"""These are read only if they hold texts."""
GROUPS = ("input", "inputs", "context", "expect", "expected", "expected_output", "execution")
"""The keys under which authors put several parts of a case together."""
OWN_KEYS = keys_of(CaseForm)
GROUPED_KEYS = {*PROMPT_KEYS, "assertions", "expectations", "expected_output", "files", "setup"}

OPENS = re.compile(r"(skill_)?(should_|expect(ed)?_)?(trigger|activat)(s|e|es|ion)?")
STAYS_CLOSED = re.compile(r"(should_not|not?|non|negative)_(trigger|activate)")
OPENED_SKILL = re.compile(
    r"expect(ed)?_(selected_skill|skills?|selection|activation)|should_(trigger|select)|activates"
    r"|expected\.selected_skill|skills_expected_to_activate"
)
LABEL_KEYS = ("type", "kind", "category")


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
        or (OTHER_CASE_LISTS.fullmatch(snake_case(key)) and lists_cases(value))
    }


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
        if key not in GROUPS or not isinstance(value, dict):
            yield str(key), value
            continue
        for inner, item in value.items():
            if inner in GROUPED_KEYS and (inner == key or inner not in case):
                yield inner, item
            elif "prompt" in case:  # What an agent prints is its answer. An `input` may be a mere command.
                yield f"{key}.{inner}".replace(".stdout_", ".output_"), item
            else:
                yield f"{key}.{inner}", item


def _translated(key: str, value: object, *, has_prompt: bool) -> tuple[str, object]:
    name = key if "." in key else snake_case(key)
    if isinstance(value, bool):
        if OPENS.fullmatch(name) or STAYS_CLOSED.fullmatch(name):
            return "should_trigger", value == bool(OPENS.fullmatch(name))
    elif name in ("expect", "expected") and (mark := _mark(value)) is not None:
        return "should_trigger", mark
    elif OPENED_SKILL.fullmatch(name) and _names_skills(value):
        return "expected_skill", value or None
    elif OTHER_PROMPT_KEYS.fullmatch(name) and not has_prompt:
        return ("prompt_file" if name in ("prompt_file", "prompt_path") else "prompt"), value
    elif name == "tools" and isinstance(value, str) and not _is_flag(value):
        return name, value.split(",")
    elif name == "expected_output" and isinstance(value, list):
        return "expected_outputs", value
    for own, other in OTHER_NAMES.items():
        if other.fullmatch(name) and _holds_texts(value, by_name=own == "user"):
            return own, value
    return (name if name in OWN_KEYS else key), value


def _marks_in_labels(fields: dict[str, object]) -> list[bool]:
    return [mark for key in LABEL_KEYS if (mark := _mark(fields.get(key))) is not None]


def _mark(label: object) -> bool | None:
    """Return what a label such as `should-not-trigger` says of opening the skill, if it says anything."""
    words = snake_case(label) if isinstance(label, str) else ""
    if STAYS_CLOSED.fullmatch(words):
        return False
    return True if words in ("should_trigger", "should_activate") else None


def _names_skills(value: object) -> bool:
    names = value if isinstance(value, list) else [value]
    return value is None or all(
        isinstance(name, str) and re.fullmatch(r"[\w:./-]+", name) and not _is_flag(name) for name in names
    )


def _is_flag(text: str) -> bool:
    """Return whether a text stands for true or false, as the cell of a spreadsheet does."""
    return text.strip().lower() in ("true", "false", "yes", "no", "y", "n", "t", "f", "on", "off", "1", "0")


def _holds_texts(value: object, *, by_name: bool) -> bool:
    items = list(value.values()) if by_name and isinstance(value, dict) else value
    return isinstance(items, list) and bool(items) and all(isinstance(item, str) for item in items)
