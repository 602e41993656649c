"""Gathers a case's assertions from every field that can hold some."""

import re
from collections.abc import Iterator

from skillbench.core.assertion import MUST_NOT, PROHIBITION, Assertion
from skillbench.loading import limits
from skillbench.loading.findings import Findings
from skillbench.loading.formats.assertion_items import read_assertion, warn_of_one_word
from skillbench.loading.formats.fields import CaseForm
from skillbench.loading.formats.staging import Script
from skillbench.loading.names import Namer
from skillbench.scorers.checks.text import TextCheck, valid_pattern

FORBIDS_BY_ITSELF = re.compile(r"(the \w+ )?((do|does|must|should) ?(not|n['’]t)|never)\b", re.IGNORECASE)


def read_assertions(
    case: CaseForm, findings: Findings, script: Script, others: list[Assertion], unchecked: list[str]
) -> tuple[Assertion, ...]:
    """Return a case's assertions and then `others`, and add to `unchecked` the checks that are left out."""
    drafts = [
        *_listed(case, findings, unchecked),
        *_forbidden(case, findings, unchecked),
        *_structural(case, findings),
        *_searches(case, findings, unchecked),
        *_on_turns(script, unchecked),
    ] or _implied(case, findings)
    drafts += others
    if len(drafts) > limits.ASSERTIONS:
        findings.error(f"The case is over the limit of {limits.ASSERTIONS} assertions.", "Split it.")
        return ()
    ids = Namer(reserved={draft.id for draft in drafts})
    return tuple(
        draft.model_copy(update={"id": ids.identify(draft.id, position, findings)})
        for position, draft in enumerate(drafts, 1)
    )


def _listed(case: CaseForm, findings: Findings, unchecked: list[str]) -> Iterator[Assertion]:
    for key in ("assertions", "expectations", "checks", "expected_behavior", "must", "process_assertions"):
        items = getattr(case, key)
        for index, item in enumerate(items[: limits.ASSERTIONS + 1] if isinstance(items, list) else []):
            yield from read_assertion(item, findings.at(key, index), unchecked)


def _on_turns(script: Script, unchecked: list[str]) -> Iterator[Assertion]:
    for turn, item, findings in script.assertions:
        for assertion in read_assertion(item, findings, unchecked):
            yield assertion.model_copy(update={"turn": turn})


def _forbidden(case: CaseForm, findings: Findings, unchecked: list[str]) -> Iterator[Assertion]:
    for index, item in enumerate(case.must_not[: limits.ASSERTIONS + 1]):
        here = findings.at("must_not", index)
        for assertion in read_assertion(item, here, unchecked):
            if assertion.checks:
                here.error("A typed check says by its type what is forbidden.", "Move it to `assertions`.")
            yield forbidding(assertion)


def forbidding(assertion: Assertion) -> Assertion:
    """Return an assertion that the answer avoids what another one describes.

    "Must not add milk" already says what must be true, and is not denied a second time. The result has no
    place, since its text is no longer the one in the file.
    """
    wording = PROHIBITION if FORBIDS_BY_ITSELF.match(assertion.text) else MUST_NOT
    return assertion.model_copy(update={"text": wording.format(assertion.text), "place": ""})


def _searches(case: CaseForm, findings: Findings, unchecked: list[str]) -> Iterator[Assertion]:
    for key in ("must_contain", "must_not_contain"):
        for index, item in enumerate(getattr(case, key)[: limits.ASSERTIONS + 1]):
            operands = item if isinstance(item, dict) else {"value": item}
            renamed = {"pattern" if name == "regex" else name: value for name, value in operands.items()}
            yield from read_assertion({"type": key, **renamed}, findings.at(key, index), unchecked)


def _structural(case: CaseForm, findings: Findings) -> Iterator[Assertion]:
    for section in case.expected_sections:
        check = TextCheck(values=(section,), ignore_case=True)
        yield Assertion(id="", text=f'The answer names the section "{section}"', checks=(check,))
    for key in ("required_patterns", "forbidden_patterns"):
        for index, pattern in enumerate(getattr(case, key)):
            with findings.at(key, index).collecting():
                values = (valid_pattern(pattern),)
                check = TextCheck(
                    values=values, need="all" if key == "required_patterns" else "none", regex=True
                )
                yield Assertion(id="", text=check.describe(), checks=(check,))
    if lines := case.min_output_lines:
        check = TextCheck(values=(rf"\A(?:.*+\n){{{lines - 1}}}[\s\S]",), regex=True)
        yield Assertion(id="", text=f"The answer has at least {lines} lines", checks=(check,))


def expected_text(case: CaseForm) -> str:
    """Join the fields in which a case describes a good answer."""
    fields = (case.expected_output, case.expected_behavior, case.ground_truth)
    return "\n".join(
        dict.fromkeys(field.strip() for field in fields if isinstance(field, str) and field.strip())
    )


def _implied(case: CaseForm, findings: Findings) -> list[Assertion]:
    if not (text := expected_text(case)):
        return []
    if "_" in text:  # A bare word or number may well be the right answer.
        warn_of_one_word(text, findings)
    return [Assertion(id="", text=text, implied=True)]
