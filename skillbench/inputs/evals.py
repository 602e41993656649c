"""Read a skill's evals."""

import json
from pathlib import Path

from skillbench.errors import InputError, Problem
from skillbench.inputs.assertion import Assertion
from skillbench.inputs.case import Case, Suite
from skillbench.inputs.skill import Skill


def find_evals(folder: Path) -> Path | None:
    path = folder / "evals" / "evals.json"
    return path if path.is_file() else None


def read_suite(skill: Skill, evals: Path | None = None) -> Suite:
    path = evals or find_evals(skill.folder)
    if path is None:
        raise InputError(Problem("This skill has no evals.", file=skill.folder))
    cases = []
    for case in json.loads(path.read_text("utf-8-sig"))["evals"]:
        listed = case.get("assertions", []) + case.get("expectations", [])
        texts = [each if isinstance(each, str) else each["text"] for each in listed]
        assertions = tuple(Assertion(id=str(n), text=text) for n, text in enumerate(texts, 1))
        cases.append(Case(case["id"], str(case.get("name", case["id"])), case["prompt"], assertions))
    return Suite(path, tuple(cases))
