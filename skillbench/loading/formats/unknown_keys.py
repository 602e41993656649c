"""Decides whether an unknown key in an evals file is an error, deserves a warning, or is harmless."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from skillbench.core.assertion import Assertion
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import SKILL_KEYS
from skillbench.loading.formats.demands import has_known_words
from skillbench.loading.formats.dialects import is_set_aside, snake_case
from skillbench.loading.formats.fields import CASE_LISTS, PROMPT_KEYS, CaseForm, TurnForm, keys_of

LABELS = {"id", "eval_id", "name", "eval_name", "title", "slug", "description", "category", "topic"}
CASE_KEYS = keys_of(CaseForm) - LABELS
FILE_KEYS = frozenset(CASE_LISTS)

CHECKS = re.compile(
    r"assert|expectation|check(?!out|point)|^must|^should|forbid|criteri|rubric|grader|contain|_exists?$"
)
MAYBE_CHECKS = re.compile(
    r"expect|requir|fail|verif|validat|answer|golden|ideal|pattern|success|output|protected|exact"
    r"|tolerance|threshold"
    r"|^(max|min)_(?!turns|tokens|steps|iter|time|dur|budget|cost|retr)"
)
INPUTS = re.compile(
    r"setup|(?<!output_)file|attach|input|image|context|system|history|precondition"
    r"|^(repo|vars|env|given|state|workspace|persona)$"
)
NOTES = re.compile(
    r"_.*|rationale|reason|why|notes?|comment|message|label|title|category|tags|severity|priority"
    r"|critical|tier|required|dimension|class|gate|passed|evidence"
)
REMARKS = re.compile(
    rf"{NOTES.pattern}|(.*_)?(notes?|comments?|description|type|kind|category|id|version)|name|group|stage|difficulty"
    r"|purpose|trap|author|created|updated|date|meta(data)?|source|schema|timeout.*"
)
"""The keys of a case or a file that plainly hold neither input nor checks."""
TURNS = re.compile(r"^(follow_?up|user_(messages|turns|replies))$")
FIXTURES = re.compile(
    r"(?<!pass_)(?<!fail_)fixture|^scaffold|^(input|setup|context|project|workspace)_files$|^attachments?$|^repo$|^setup_"
    r"|^(inputs?|context)\.|^mocks?$|^pre_run$|^prep(are.*)?$|^(provided|given)_|^(project|repo)_(path|dir|root)$|^(cwd|depends_on)$"
)
FIXTURE_NAMES = re.compile(r"scenario|workspace|project|workdir|template|starter|app")
NEEDS_THE_WORLD = re.compile(r"live_only|(requires|needs)_(live|network|credentials)(_.*)?")
LABEL_KEYS = re.compile(r".*_type|reference|golden")
"""With a text, these only label a case, however much they resemble a known key."""
SETTINGS = re.compile(r"^(skip|disabled|enabled|weight)$")
ACTIVATION = re.compile(r"trigger|activat")

MOVE_OR_MARK = "move it to a known key, or put `_` before it if it is only a note."
MOVE_CHECKS = "Move its checks to the case's `assertions`, or put `_` before the key if it is only a note."


@lru_cache(maxsize=1024)
def meant(key: str, known: frozenset[str]) -> str | None:
    """Return the known key of which this one is a misspelling."""
    plain = key.strip().lower().replace("-", "_")
    shuffled = [name for name in known if sorted(name) == sorted(plain)]
    return next(iter(shuffled or get_close_matches(plain, known, n=1, cutoff=0.86)), None)


def review_case_keys(
    case: Mapping[str, object], assertions: Sequence[Assertion], findings: Findings
) -> list[str]:
    """Report on the unknown keys of a case, and return those that hold checks which are left out.

    `assertions` are those that were read from its known keys.
    """
    unchecked = []
    unread = []
    for key, value in _meaningful_items(case):
        word = key.lower()
        if key in CASE_KEYS:
            findings.error(f"`{key}` repeats a field that the case has under another name.", "Merge the two.")
        elif key in SKILL_KEYS or (LABEL_KEYS.fullmatch(word) and isinstance(value, str | bool)):
            continue
        elif value is False and ACTIVATION.search(word):
            findings.error(f"`{key}` seems to mark a trigger case.", "Write `should_trigger: false`.")
        elif not has_known_words(key) and (name := meant(key, CASE_KEYS)):
            findings.error(f"`{key}` is not a known key.", f"Did you mean `{name}`? If not, {MOVE_OR_MARK}")
        elif TURNS.match(word) or _holds_cases(value):
            findings.error(
                f"`{key}` seems to hold more prompts.",
                "Write later messages in `turns`, and other tasks as cases of their own.",
            )
        elif CHECKS.search(word) or MAYBE_CHECKS.search(word) or _has_list_under(value, CHECKS):
            message = f"`{key}` looks like a check, but is not a form that is read."
            if _changes_the_grade(word, value, assertions):
                unchecked.append(key)
                message += " It is left out of the score."
            findings.warn(message, MOVE_CHECKS)
        elif INPUTS.search(word) and not FIXTURES.search(word):
            mend = "If the task needs it, move it to `prompt`, `context` or `files`."
            findings.warn(f"`{key}` looks like input, but does not reach the model.", mend)
        elif SETTINGS.match(word):
            mend = "Weights go on assertions, and cases to skip in `disabled_evals`."
            findings.warn(f"`{key}` has no effect on a case.", mend)
        elif not FIXTURES.search(word):  # Those have the case skipped, which says enough.
            unread.append(key)
    _name_unread(unread, findings)
    return unchecked


def _name_unread(keys: Sequence[str], findings: Findings) -> None:
    """Name the keys of which nothing is known. Their author's own runner may well depend on them."""
    if names := sorted(f"`{key}`" for key in keys if not REMARKS.fullmatch(snake_case(key))):
        findings.warn(f"These keys are not read: {', '.join(names)}.", f"If one matters, {MOVE_OR_MARK}")


def unread_input(case: Mapping[str, object], evals: Path | None) -> str | None:
    """Return the reason to skip a case that has its files or its set-up under a key that is not read."""
    for key, value in _meaningful_items(case):
        if NOTES.fullmatch(key.rpartition(".")[2]):
            continue
        if value and (FIXTURES.search(key.lower()) or _names_fixture(key, value, evals)):
            return (
                f"`{key}` looks like input, but does not reach the model. Move it to `files` or `setup`, "
                "or put `_` before it if it is only a note."
            )
        if value is True and NEEDS_THE_WORLD.fullmatch(key):
            return (
                f"With `{key}`, it needs a live service. Add a mock (see docs/mocks.md), and remove the key."
            )
    return None


def _names_fixture(key: str, value: object, evals: Path | None) -> bool:
    """Return whether a key such as `scenario` names a folder that the author's own program would lay out."""
    if not evals or not FIXTURE_NAMES.fullmatch(key) or not re.fullmatch(r"\w[\w/-]{,100}", str(value)):
        return False
    homes = ("fixtures", "fixtures/scenarios", "scenarios", "files", "..", "../templates")
    return any((evals.parent / home / str(value)).is_dir() for home in homes)


def review_turn_keys(turn: Mapping[str, object], findings: Findings) -> None:
    """Report on the unknown keys of a scripted turn."""
    for key, _ in _meaningful_items(turn):
        if name := meant(key, keys_of(TurnForm)):
            findings.error(f"`{key}` is not a known key.", f"Did you mean `{name}`? If not, {MOVE_OR_MARK}")
        elif CHECKS.search(key.lower()) or MAYBE_CHECKS.search(key.lower()):
            mend = "Move it to the turn's `assertions`, or put `_` before the key if it is only a note."
            findings.error(f"`{key}` looks like a check, but is not a form that is read.", mend)


def _changes_the_grade(key: str, value: object, assertions: Sequence[Assertion]) -> bool:
    """Return whether a value is plainly a list of checks, or seems to be all that the case is graded by."""
    if key.startswith(("expect.", "expected.", "assertions.", "expectations.", "checks.")):
        return True
    if isinstance(value, list | dict):
        plainly = CHECKS.search(key) or _has_list_under(value, CHECKS)
        return bool(plainly) or all(assertion.implied for assertion in assertions)
    return isinstance(value, str) and not assertions


def review_file_keys(document: Mapping[str, object], findings: Findings) -> None:
    """Report on the keys at the top of a file that hold neither cases nor queries."""
    unread = []
    for key, value in _meaningful_items(document):
        is_list = isinstance(value, list | dict)
        if _holds_cases(value) and is_set_aside(key):
            findings.warn(f"The cases under `{key}` are not run.", "To run them, move them to `evals`.")
        elif _holds_cases(value) or (isinstance(value, list) and meant(key, FILE_KEYS)):
            mend = "Move them to `evals`, or to `disabled_evals` to skip them."
            findings.error(f"`{key}` seems to hold cases, but is not a known key.", mend)
        elif CHECKS.search(key.lower()) or _has_list_under(value, CHECKS):
            report = findings.error if is_list and key in CASE_KEYS else findings.warn
            report(f"`{key}` looks like checks, which are read only inside a case.", MOVE_CHECKS)
        elif INPUTS.search(key.lower()):
            mend = "If the tasks need it, move it to each case's `prompt`, `context` or `files`."
            findings.warn(f"`{key}` looks like input, but does not reach the model.", mend)
        elif key not in SKILL_KEYS:
            unread.append(key)
    _name_unread(unread, findings)


def _meaningful_items(fields: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """Yield the keys and values, except those that are empty or marked as notes."""
    for key, value in fields.items():
        if value not in (None, "", [], {}) and not str(key).startswith(("_", "$")):
            yield str(key), value


def _nested_items(value: object) -> Iterator[tuple[str, object]]:
    """Yield every key and value at any depth."""
    if isinstance(value, dict):
        yield from _meaningful_items(value)
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _nested_items(item)


def _has_list_under(value: object, keys: re.Pattern[str]) -> bool:
    return any(keys.search(key) and isinstance(inner, list) for key, inner in _nested_items(value))


def _holds_cases(value: object) -> bool:
    # A `task` or an `input` outside a list is more often metadata than a prompt.
    keys = PROMPT_KEYS if isinstance(value, list) else ("prompt",)
    return any(key in keys and isinstance(inner, str) for key, inner in _nested_items(value))
