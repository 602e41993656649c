"""Reads a labels file: JSON Lines of labelled verdicts, or of labelled pairs of answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import StrictBool, StrictStr, StringConstraints, ValidationError
from pydantic_core import ErrorDetails

from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits
from skillbench.loading.documents import json_lines, read_bytes, require_text
from skillbench.loading.findings import Findings
from skillbench_providers.types import Frozen

FORMS = (
    'Write each line as {"task": …, "answer": …, "assertion": …, "passed": true or false}, '
    'or each as {"task": …, "answer_a": …, "answer_b": …, "better": "a", "b" or "tie"}.'
)


class LabelledVerdict(Frozen):
    """Whether an answer truly passes an assertion."""

    task: StrictStr
    answer: StrictStr
    assertion: Annotated[StrictStr, StringConstraints(pattern=r"\S")]
    passed: StrictBool


class LabelledPair(Frozen):
    """Which of two answers is truly the better."""

    task: StrictStr
    answer_a: StrictStr
    answer_b: StrictStr
    better: Literal["a", "b", "tie"]


Label = TypeVar("Label", LabelledVerdict, LabelledPair)


@dataclass(frozen=True)
class LabelsFile:
    """The labels of a file, by their line numbers. It holds only one of the two kinds."""

    verdicts: Mapping[int, LabelledVerdict] = field(default_factory=dict)
    pairs: Mapping[int, LabelledPair] = field(default_factory=dict)


def read_labels(path: Path) -> LabelsFile:
    """Read a labels file, whose first line decides its kind."""
    records = json_lines(require_text(read_bytes(path, limits.EVALS_BYTES), path), path)
    if not records:
        raise InputError(Problem("The file holds no labels.", FORMS, path))
    first = next(iter(records.values()))
    if isinstance(first, dict) and "answer_a" in first:
        return LabelsFile(pairs=_validated(LabelledPair, records, path))
    return LabelsFile(verdicts=_validated(LabelledVerdict, records, path))


def _validated(kind: type[Label], records: Mapping[int, object], path: Path) -> dict[int, Label]:
    findings = Findings(path)
    labels = {}
    for line, record in records.items():
        try:
            labels[line] = kind.model_validate(record)
        except ValidationError as error:
            findings.at(f"line {line}").error(_describe(error.errors()[0]), FORMS)
    findings.conclude()
    return labels


def _describe(fault: ErrorDetails) -> str:
    if not fault["loc"]:
        return "The line is not a JSON object."
    state = "missing" if fault["type"] == "missing" else "not valid"
    return f"`{fault['loc'][0]}` is {state}."
