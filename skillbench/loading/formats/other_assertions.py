"""Reads the assertions that a case lists under keys of its author's choosing, such as `success_criteria`."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from skillbench.core.assertion import COVERS, FAILS_IF, Assertion
from skillbench.core.check import split_name
from skillbench.loading import limits
from skillbench.loading.findings import Findings
from skillbench.loading.formats.assertion_items import read_assertion
from skillbench.loading.formats.assertions import forbidding
from skillbench.loading.formats.demands import Demand, demand_of
from skillbench.loading.formats.staging import Unsupported
from skillbench.loading.formats.unknown_keys import CASE_KEYS, meant
from skillbench.scorers.checks.text import TextCheck, valid_pattern

LABEL = re.compile(r"[!-~]*|\w+\(.*\)")
"""A text such as `no_branch_write` or `Bash(git add:*)` means something only to its author's own program."""
KEYWORD = re.compile(r"(#+ )?[A-Za-z0-9/&%-]+( [A-Za-z0-9/&%-]+){,2}")
PATTERN = re.compile(r"\\[bsdw.(]|\.\*|\(\?i\)")


def other_assertions(
    fields: Mapping[str, object], findings: Findings, unchecked: list[str]
) -> dict[str, list[Assertion]]:
    """Return the assertions under each key that is wholly understood. Any other key is left as it is."""
    found = {}
    for key, value in fields.items():
        if not (demand := demand_of(key)) or not isinstance(value, str | list):
            continue
        if demand.subject == "completions" and meant(key, CASE_KEYS):
            continue  # It is a misspelling, which is an error.
        if key in ("expect", "expected") and _are_keywords(value):
            demand = Demand("topics", "all")
        attempt = replace(findings.at(key), errors=[], warnings=[])
        left_out: list[str] = []
        items = value[: limits.ASSERTIONS + 1] if isinstance(value, list) else [value]
        with attempt.collecting(), suppress(Unsupported):
            assertions = list(_assertions(key, items, demand, attempt, left_out))
            if not attempt.errors:
                found[key] = [each.model_copy(update={"place": ""}) for each in assertions]
                findings.warnings.extend(attempt.warnings)
                unchecked += left_out
    return found


def _are_keywords(value: object) -> bool:
    """Return whether a value is a list such as ["tone", "word choice"], with no sentence and no label."""
    items = value if isinstance(value, list) else []
    are_short = all(isinstance(item, str) and KEYWORD.fullmatch(item) for item in items)
    return len(items) > 1 and are_short and any(item.isalpha() or item.startswith("#") for item in items)


def _assertions(
    key: str, items: list[object], demand: Demand, findings: Findings, unchecked: list[str]
) -> Iterator[Assertion]:
    if demand.subject in ("phrases", "patterns"):
        yield from _searches(key, items, demand)
        return
    for index, item in enumerate(items):
        if isinstance(item, str) and _is_no_prose(item, demand):
            raise Unsupported
        for assertion in read_assertion(item, findings.at(index), unchecked):
            yield _worded(assertion, key, demand)


def _is_no_prose(text: str, demand: Demand) -> bool:
    is_label = demand.subject != "topics" and LABEL.fullmatch(text)
    return bool(is_label or (demand.subject != "sentences" and PATTERN.search(text)))


def _worded(assertion: Assertion, key: str, demand: Demand) -> Assertion:
    """Put into an assertion's text what only its key said."""
    if demand == Demand("sentences", "all"):
        return assertion
    if assertion.checks:
        raise Unsupported
    if demand.subject == "completions":
        opening = " ".join(split_name(key)).capitalize()
        return assertion.model_copy(update={"text": f"{opening}: {assertion.text}"})
    if demand.subject != "failure" and demand.need == "none":
        return forbidding(assertion)
    wording = FAILS_IF if demand.subject == "failure" else COVERS
    return assertion.model_copy(update={"text": wording.format(assertion.text)})


def _searches(key: str, items: list[object], demand: Demand) -> Iterator[Assertion]:
    texts = [item for item in items if isinstance(item, str) and item]
    is_regex = demand.subject == "patterns"
    if len(texts) < len(items) or (not is_regex and any(map(PATTERN.search, texts))):
        raise Unsupported
    for values in [texts] if demand.need == "any" and texts else [[text] for text in texts]:
        check = TextCheck(
            values=tuple(map(valid_pattern, values) if is_regex else values),
            need=demand.need,
            regex=is_regex,
            # A keyword is written in lower case, and may begin a sentence.
            ignore_case=not is_regex and "contain" not in key.lower(),
        )
        yield Assertion(id="", text=check.describe(), checks=(check,))
