"""Translates promptfoo's assertions."""

from skillbench.core.assertion import MUST_NOT
from skillbench.core.check import Check
from skillbench.loading.formats.builders import NO_SUCH_CHECK, RUNS_CODE, patterns, phrases
from skillbench.loading.formats.draft import Draft
from skillbench.loading.formats.node import Node
from skillbench.loading.formats.staging import Unsupported
from skillbench.scorers.checks.logic import NotCheck
from skillbench.scorers.checks.shape import (
    ContainsJsonCheck,
    EqualsCheck,
    IsJsonCheck,
    StartsWithCheck,
    WordsCheck,
)
from skillbench.scorers.checks.text import TextCheck


def translate_assertion(draft: Draft, kind: str, assertion: Node) -> None:
    """Translate one assertion, whose value has its variables filled in."""
    weight = assertion.number("weight", 1)
    assertion.allow("metric")
    negated = kind.startswith("not-")
    match kind.removeprefix("not-"):
        case "skill-used":
            for name in assertion.texts("value"):
                draft.expect_skill(name, opened=not negated)
        case "llm-rubric" | "model-graded-closedqa" | "g-eval":
            assertion.allow("provider", "threshold")
            criteria = assertion.texts("value") or [assertion.required("value")]
            for criterion in criteria:
                draft.criterion(
                    MUST_NOT.format(criterion) if negated else criterion, weight=weight / len(criteria)
                )
        case positive:
            check = _check(positive, assertion)
            draft.check(_opposite(check) if negated else check, weight=weight)


def _check(kind: str, assertion: Node) -> Check:
    ignore_case = kind.startswith("icontains")
    match kind:
        case "contains" | "icontains":
            return phrases([assertion.required("value")], ignore_case=ignore_case)
        case "contains-all" | "icontains-all":
            return phrases(_listed(assertion), "all", ignore_case=ignore_case)
        case "contains-any" | "icontains-any":
            return phrases(_listed(assertion), "any", ignore_case=ignore_case)
        case "regex":
            return patterns([assertion.required("value")])
        case "equals":
            return EqualsCheck(value=assertion.required("value"))
        case "starts-with":
            return StartsWithCheck(value=assertion.required("value"))
        case "is-json" | "contains-json":
            if assertion.get("value"):
                raise Unsupported("It has a JSON Schema, which skillbench does not check.")
            return IsJsonCheck() if kind == "is-json" else ContainsJsonCheck()
        case "word-count":
            return _word_count(assertion)
        case "assert-set":
            raise Unsupported("It passes if only some of its checks do. Write them as one check.")
        case "javascript" | "python" | "ruby":
            raise Unsupported(RUNS_CODE)
    raise Unsupported(NO_SUCH_CHECK)


def _listed(assertion: Node) -> list[str]:
    """Return the values of a list, which may be written as one text with commas."""
    if isinstance(value := assertion.get("value"), str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return assertion.texts("value")


def _word_count(assertion: Node) -> Check:
    if not isinstance(assertion.get("value"), dict):
        count = int(assertion.number("value"))
        return WordsCheck(min=count, max=count)
    bounds = assertion.child("value")
    least = int(bounds.number("min"))
    return WordsCheck(min=least, max=max(int(bounds.number("max")), least) if "max" in bounds else None)


def _opposite(check: Check) -> Check:
    if isinstance(check, TextCheck) and (check.need == "any" or len(check.values) == 1):
        return check.model_copy(update={"need": "none"})
    return NotCheck(checks=(check,))
