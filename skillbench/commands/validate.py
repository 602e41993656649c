"""`validate`: check skills and their evals without calling a model."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from skillbench.commands.paths import PathLike, Paths, as_paths
from skillbench.core.arm import Arm
from skillbench.core.case import Case, Suite
from skillbench.core.errors import Problem
from skillbench.core.invocation import InvokedCase
from skillbench.core.skill import Skill
from skillbench.loading.discovery import unused_evals, with_plugins
from skillbench.loading.findings import Findings, in_common, listed, merged
from skillbench.loading.plugins import read_skill_or_plugin
from skillbench.loading.project import real
from skillbench.loading.reading import reading
from skillbench.loading.skills import find_skills
from skillbench.loading.suites import (
    ONLY_QUERIES,
    find_evals,
    find_trigger_files,
    read_queries,
    read_suite,
    refuse_one_suite_for_many,
)
from skillbench.loading.survey import usual_places
from skillbench.planning.changes import display_path
from skillbench.planning.invocations import without_command
from skillbench.planning.skipping import HOW_TO_GET_A_TOOL, is_offered, lacks_its_checks, lacks_named_tools
from skillbench.sandbox.tool_names import mcp_tools_named_in
from skillbench_providers.types import Frozen

MIN_GRADED_CASES = 3


class SkillValidation(Frozen):
    """What `validate` found in one skill and its evals."""

    path: str
    evals: str | None = None
    """The file or folder that its cases are read from."""
    members: tuple[str, ...] = ()
    """For a plugin, the skills that its suite measures together."""
    cases: int = 0
    """How many cases the evals list, trigger cases included."""
    assertions: int = 0
    """How many assertions those cases list."""
    implied_assertions: int = 0
    """How many cases list no assertion, and are graded on their expected output instead."""
    trigger_cases: int = 0
    """How many of the cases only test triggering, so that `run` leaves them out."""
    errors: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Validation(Frozen):
    """What `validate` found in all the skills."""

    skills: tuple[SkillValidation, ...]
    unused: tuple[str, ...] = ()
    """The files that look like evals, and are read for no skill."""
    common_warnings: dict[str, tuple[str, ...]] = {}
    """Each warning that several skills have, without its file and place, and the paths of those skills."""

    @property
    def ok(self) -> bool:
        """Whether no skill has an error. Warnings do not count."""
        return not any(skill.errors for skill in self.skills)


def validate(paths: Paths, /, *, evals: PathLike | None = None) -> Validation:
    """Find every problem in some skills, or trees of skills.

    Raises `InputError` only if it cannot tell which skills and evals are meant.
    """
    given = as_paths(paths)
    evals_path = Path(evals) if evals else None
    with reading(given):
        skills = find_skills(given, has_cases=bool(evals_path))
        if evals_path:
            refuse_one_suite_for_many(evals_path, skills)
        subjects = skills if evals_path else with_plugins(skills)
        # A skill that was named must have evals, unless it leads to other skills.
        named = set(map(real, given)).difference(*(real(path).parents for path in skills if path.is_dir()))
        findings = {path: Findings(path) for path in subjects}
        validated = [
            _validate(path, evals_path, findings[path], named=real(path) in named) for path in subjects
        ]
        common = in_common({str(path): each.warnings for path, each in findings.items()})
        return Validation(
            skills=tuple(validated),
            common_warnings={str(problem): tuple(names) for problem, names in common.items()},
            unused=() if evals_path else tuple(map(display_path, unused_evals(skills))),
        )


def _validate(path: Path, evals: Path | None, findings: Findings, *, named: bool) -> SkillValidation:
    suite = None
    # An empty skill stands in for one that cannot be read, so that the faults of its evals are found too.
    skill = Skill(real(path if path.is_dir() else path.parent), "", "", "", {}, {})
    with findings.collecting():
        skill = read_skill_or_plugin(path, without=evals)
        findings.warnings.extend(skill.warnings)
    with findings.collecting():
        if evals or named or find_evals(skill.folder):
            suite = read_suite(skill, evals)
            arms = (Arm("with_skill", skill), Arm("without_skill"))
            suite = replace(suite, cases=tuple(without_command(case, arms) for case in suite.cases))
            findings.warnings.extend(
                [*suite.warnings, *_skips(suite, skill), *_weaknesses(suite, skill.name)]
            )
        elif queries := [*usual_places(skill.folder), *find_trigger_files(skill.folder)]:
            mend = "Add assertions that can be run here, to benchmark this skill."
            replace(findings, file=queries[0]).warn(ONLY_QUERIES, mend)
        else:
            findings.warn("There are no evals.", "Write evals/evals.json to benchmark this skill.")
    # Like those in the evals file, faults in a trigger set stop `triggers` but not a benchmark.
    with Findings(path, errors=findings.warnings).collecting():
        if not findings.errors and find_trigger_files(skill.folder):
            read_queries(skill)

    cases = [*suite.cases, *suite.trigger_cases] if suite else []
    implied = [assertion.implied for case in cases for assertion in case.assertions]
    return SkillValidation(
        path=str(path),
        evals=suite and display_path(suite.path),
        members=tuple(each.name for each in skill.members.values()),
        cases=len(cases),
        assertions=implied.count(False),
        implied_assertions=implied.count(True),
        trigger_cases=len(suite.trigger_cases) if suite else 0,
        errors=tuple(map(str, merged(findings.errors))),
        warnings=tuple(map(str, merged(findings.warnings))),
    )


def _skips(suite: Suite, skill: Skill) -> Iterator[Problem]:
    """Yield what can be told, without a model, of the cases that a run with no options would skip."""
    unmocked = mcp_tools_named_in(skill.text)
    for case in suite.cases:
        mocked = [tool.full_name for tool in case.mocks.tools]
        unmocked = [name for name in unmocked if not is_offered(name, mocked)]
        reasons = chain(lacks_its_checks(case), lacks_named_tools(case, mocked, is_agent=False))
        if reason := case.skip or next(reasons, None):
            yield Problem("The case will be skipped.", reason, suite.path, f"case {case.id}")
    if unmocked:
        message = f"The skill names {listed(unmocked)}, and a case that needs one will be skipped."
        yield Problem(message, HOW_TO_GET_A_TOOL, suite.path)


def _weaknesses(suite: Suite, name: str) -> Iterator[Problem]:
    """Yield the reasons why a benchmark on these evals would say little."""
    run = [case for case in suite.cases if not case.skip]
    if naming := [str(case.id) for case in run if name and _names_skill(_message(case), name)]:
        message = "The prompt names the skill, which the baseline does not have."
        yield Problem(message, "Ask for the task as a user would.", suite.path, f"case {listed(naming)}")
    if bare := [str(case.id) for case in run if isinstance(case, InvokedCase) and case.is_only_arguments]:
        message = (
            "The baseline gets only the few words after the slash command, which may overstate the lift."
        )
        yield Problem(message, "Write the whole task after the command.", suite.path, f"case {listed(bare)}")
    if ungraded := [str(case.id) for case in run if not case.assertions]:
        message = "With no assertions or expected output, a case is compared but has no pass rate."
        yield Problem(message, "Add `assertions`.", suite.path, f"case {listed(ungraded)}")
    if len(run) - len(ungraded) < MIN_GRADED_CASES:
        message = "Too few cases have assertions for a useful verdict."
        yield Problem(message, f"Write at least {MIN_GRADED_CASES}, and preferably 10.", suite.path)


def _message(case: Case) -> str:
    """Return what the arms are asked, which has no slash command."""
    return case.message if isinstance(case, InvokedCase) else case.prompt


def _names_skill(prompt: str, name: str) -> bool:
    if name.lower() not in prompt.lower():
        return False  # This spares most skills the compiling of a pattern.
    word = re.escape(name)
    as_a_name = rf"(?<![a-z0-9-]){word}(?![a-z0-9-])"
    # A name such as `commit` is also a plain word, which counts only as `/commit` or `commit skill`.
    as_a_skill = rf"(?<![\w/])[/$]{word}(?![\w/-])|\b{word}\W{{1,2}}skill\b|\bskill\W{{1,2}}{word}\b"
    return bool(re.search(as_a_skill if name.isalpha() else as_a_name, prompt, re.IGNORECASE))
