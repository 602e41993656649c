"""What a command will ask of which model. The pipeline carries a plan out, and the estimate prices it."""

import itertools
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Self

from skillbench.core import keys, options
from skillbench.core.arm import Arm
from skillbench.core.case import Case
from skillbench.core.invocation import InvokedCase
from skillbench.core.options import TrialOptions
from skillbench.core.results import AssertionRecord, CaseRecord, Metadata, Skipped
from skillbench.core.rubric import Rubric
from skillbench.core.skill import Skill
from skillbench.core.tools import NO_TOOLS, ToolConfig
from skillbench.loading.project import project_root
from skillbench.locales import Locale, get_locale
from skillbench.planning.users import user_for
from skillbench.sandbox.engines import sandbox_for
from skillbench.sandbox.mock_tools import rejection_in
from skillbench.sandbox.shell import Sandbox
from skillbench.sandbox.tool_names import mcp_tools_named_in
from skillbench.sandbox.toolbox import Toolset
from skillbench.scorers import scorers_for
from skillbench.scorers.base import Scorer
from skillbench.solvers import solver_for
from skillbench.solvers.base import Solver
from skillbench.solvers.stored import StoredSolver
from skillbench.solvers.task import Job, Task
from skillbench.stats.gate import GATE_RUNS
from skillbench.stats.interim import AUTO_ALPHA, AUTO_RUNS
from skillbench.stats.intervals import ALPHA
from skillbench.workspace.iterations import Work, Workspace
from skillbench_providers.catalog import Model
from skillbench_providers.keys import digest
from skillbench_providers.pricing import price_data
from skillbench_providers.types import Request, Step

RECORDED_OPTIONS = ("runs", "max_tokens", "tools", "load", "max_turns", "network", "lang")


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """The cases of one skill, under some arms, on one model."""

    name: str
    workspace: Path
    cases: tuple[Case, ...]
    arms: tuple[Arm, ...]
    """The arm under test comes first, and its baseline last."""
    model: Model
    grader: Model
    judge: Model | None = None
    options: TrialOptions
    rubric: Rubric | None = None
    own_solver: Solver | None = None
    """A solver to use in place of the usual one for the model."""
    study: str | None = None
    """The name of the folder for its results, if they do not go into a numbered iteration."""
    writes_results: bool = True
    """False for a plan that only looks at stored results, and so needs no iteration."""
    tools: Mapping[str, ToolConfig] = field(default_factory=dict)
    """The tools of each case, once they have been selected."""
    skipped: Mapping[str, str] = field(default_factory=dict)
    """For each case that needs something that is lacking, what that is and the remedy."""
    prepared: Mapping[str, Path] = field(default_factory=dict)
    """The folder that each case's set-up has made."""
    unattended: frozenset[str] = frozenset()
    """The cases that are told that nobody answers, besides those that declare it."""
    has_controls: bool = False
    """Whether the grader is also given an unrelated answer."""
    servers: tuple[Toolset, ...] = ()
    """The tools of the real MCP servers that the user named."""
    remarks: tuple[str, ...] = ()
    position: int = 0
    """Its place among the plans of one command."""
    sample: str = ""
    """Plans with different samples share no answers."""
    only: frozenset[str] | None = None
    """The cases to run, if not all. The others still count when draws are numbered."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """For each model whose version changed under its name, the one version whose replies may be used."""
    stops_early: bool = False
    """Whether a gate chooses the number of runs, since the user did not."""
    baseline_runs: Mapping[str, int] = field(default_factory=dict)
    """For a gate, how many answers of the baseline the journal holds for each case. All of them are used."""
    begun_runs: int = 0
    """For a gate, the last run of the arm under test for which the journal holds an answer."""

    @cached_property
    def solver(self) -> Solver:
        return self.own_solver or solver_for(self.model)

    @cached_property
    def locale(self) -> Locale:
        return get_locale(self.options.lang)

    @property
    def run_counts(self) -> tuple[int, ...]:
        """The numbers of runs after which the verdict or the gate is looked at.

        A gate may then confirm a suspicion on `confirming_runs` new runs of both arms.
        """
        if self.stops_early:
            return tuple(runs for runs in GATE_RUNS if runs >= min(self.begun_runs, GATE_RUNS[-1]))
        return AUTO_RUNS if self.options.runs == "auto" else (self.options.runs,)

    @property
    def models(self) -> list[Model]:
        """Every model that it may call."""
        under_test = self.model if self.solver.calls_model else None
        return [model for model in (under_test, self.grader, self.judge) if model]

    @property
    def supporting_model(self) -> Model:
        """The model that plays the user and the mocks. A suite of typed checks needs no grader's key."""
        return self.model if self.grader.lacks_key and not self.model.lacks_key else self.grader

    @property
    def chosen(self) -> list[Case]:
        """The cases that are run."""
        return [case for case in self.cases if self._is_run(case)]

    @property
    def skills(self) -> list[Skill]:
        """The skills of the arms that have one."""
        return [arm.skill for arm in self.arms if arm.skill]

    @cached_property
    def hidden(self) -> tuple[Path, ...]:
        """The paths that no trial may read."""
        projects = [project_root(skill.folder) for skill in self.skills]
        evals = [arm.skill.evals for arm in self.arms[:1] if arm.skill]
        places = [self.workspace, self.options.evals, *evals, *projects]
        return tuple(dict.fromkeys(place.resolve() for place in places if place))

    @cached_property
    def named_mcp_tools(self) -> set[str]:
        """The MCP tools that its skills tell the model to use."""
        return {name for skill in self.skills for name in mcp_tools_named_in(skill.text)}

    @cached_property
    def software(self) -> tuple[Path, ...]:
        return tuple(path.resolve() for path in options.listed(self.options.software))

    @property
    def sandbox(self) -> Sandbox | None:
        return sandbox_for(self.hidden, self.software)

    def tools_of(self, case: Case) -> ToolConfig:
        return self.tools.get(case.slug, NO_TOOLS)

    def has_log(self, case: Case) -> bool:
        """Whether the transcripts of a case can have tool calls."""
        return self.tools_of(case).has_tools or self.solver.has_log(case)

    def setup_key(self, case: Case) -> str:
        return keys.case_setup(case, self.software, network=self.options.network)

    def scorers(self, case: Case, steps: Sequence[Step]) -> dict[int | None, list[Scorer]]:
        """List the scorers of the whole answer, under None, and those of each turn that has assertions."""
        if rejection_in(steps):  # That fails every assertion, so only a rubric is left to score.
            case = replace(case, assertions=())
        scorers = {}
        for turn in dict.fromkeys([None, *(assertion.turn for assertion in case.assertions)]):
            assertions = [assertion for assertion in case.assertions if assertion.turn == turn]
            rubric = None if turn else self.rubric
            scorers[turn] = scorers_for(
                assertions, case.grader_references, rubric, case.criteria, self.locale.language
            )
        return scorers

    def skipping(self, reasons: Mapping[str, str | None]) -> Self:
        """Return the same plan without the cases that are given a reason to be skipped."""
        added = {slug: reason for slug, reason in reasons.items() if reason}
        return replace(self, skipped={**self.skipped, **added})

    def redrawn(self, sample: str, runs: int) -> Self:
        """Return the same plan on another sample of answers, with a fixed number of runs."""
        fixed = replace(self.options, runs=runs)
        return replace(self, sample=sample, options=fixed, stops_early=False, baseline_runs={})

    def jobs(self, runs: int) -> Iterator[list[Job]]:
        """Yield the jobs of each case, ordered by run and then by arm.

        In the queue, jobs are ordered by run, case, plan and arm. So a command that stops at any point
        has whole pairs, spread evenly over the cases, skills and models.
        """
        twins: Counter[Hashable] = Counter()
        for case_number, case in enumerate(self.cases):
            jobs = []
            for arm_number, (task, request) in enumerate(self._tasks[case.slug]):
                twin_key = self.solver.twin_key(task, request)
                twins[twin_key] += 1
                remembered = self.baseline_runs.get(case.slug, 0) if task.arm is self.arms[-1] else 0
                for run in range(1, max(runs, remembered) + 1):
                    draw = self.solver.draw(task, self.sample, twins[twin_key], run)
                    place = (run, case_number, self.position, arm_number)
                    jobs.append(
                        Job(task=task, request=request, run=run, draw=draw, start=task.prepared, place=place)
                    )
            if self._is_run(case):
                yield sorted(jobs, key=lambda job: job.place)

    @cached_property
    def records(self) -> tuple[CaseRecord, ...]:
        """The chosen cases, as results store them."""
        return tuple(map(self._record, self.chosen))

    @cached_property
    def metadata(self) -> Metadata:
        """Everything about the results that is known before the first call."""
        arms = tuple(arm.record for arm in self.arms)
        is_graded_already = isinstance(self.solver, StoredSolver) and self.solver.is_graded
        return Metadata(
            skill_name=self.name,
            skill_hash=arms[0].skill_hash,
            model=self.model.name,
            grader=None if is_graded_already else self.grader.name,
            judge=self.judge and self.judge.name,
            rubric=self.rubric,
            skipped=tuple(Skipped(case=slug, reason=reason) for slug, reason in self.skipped.items()),
            remarks=(*self.remarks, *self._withheld_inputs(), *self._bare_arguments(), *self._unchecked()),
            arms=arms,
            evals_run=tuple(case.id for case in self.chosen),
            alpha=AUTO_ALPHA if self.options.runs == "auto" else ALPHA,
            settings={name: getattr(self.options, name) for name in RECORDED_OPTIONS},
            cases_hash=keys.cases_hash((case, self.tools_of(case)) for case in self.chosen),
            assertions_hash=keys.assertions_hash(self.chosen),
            prompt_hashes=keys.PROMPT_VERSIONS,
            price_data=price_data(),
        )

    def _is_run(self, case: Case) -> bool:
        return (self.only is None or case.slug in self.only) and case.slug not in self.skipped

    def _record(self, case: Case) -> CaseRecord:
        _, request = self._tasks[case.slug][0]
        return CaseRecord(
            eval_id=case.id,
            eval_name=case.slug,
            title=case.title,
            prompt=case.prompt,
            assertions=tuple(
                AssertionRecord(id=each.id, text=each.text, weight=each.weight, turn=each.turn)
                for each in case.assertions
            ),
            category=case.category,
            message=None if request.prompt == case.prompt else request.prompt,
            tools=self.tools_of(case).level,
            grader_references=case.grader_references,
            tools_because=self.tools_of(case).reason or None,
        )

    def _unchecked(self) -> Iterator[str]:
        """Name each kind of check that is left out of the score, with the cases that have it."""
        for kind in dict.fromkeys(kind for case in self.chosen for kind in case.unchecked):
            cases = [case.slug for case in self.chosen if kind in case.unchecked]
            yield self.locale("selection.unchecked", kind=kind, cases=self.locale.listed(cases))

    def _withheld_inputs(self) -> Iterator[str]:
        """Name the cases that lack an input, whose lift may mean nothing. SKILL.md is never an input."""
        lacking = [
            case.slug for case in self.chosen if any(not name.endswith("SKILL.md") for name in case.withheld)
        ]
        if lacking:
            yield self.locale("selection.withheld", cases=self.locale.listed(lacking))

    def _bare_arguments(self) -> Iterator[str]:
        """Name the cases in which an arm without the skill may not know what is asked of it."""
        bare = [case.slug for case in self.chosen if isinstance(case, InvokedCase) and case.is_only_arguments]
        if bare and not all(arm.skill for arm in self.arms):
            yield self.locale("selection.bare_arguments", cases=self.locale.listed(bare))

    @cached_property
    def _tasks(self) -> dict[str, list[tuple[Task, Request]]]:
        """For each case, the task of each arm and the request that opens it."""
        store = Workspace(self.workspace).trials
        users = {case.slug: user_for(case) for case in self.cases}
        tasks: dict[str, list[tuple[Task, Request]]] = {}
        for case, arm in itertools.product(self.cases, self.arms):
            task = Task(
                case=case,
                arm=arm,
                tools=self.tools_of(case),
                max_tokens=self.options.max_tokens,
                store=store,
                hidden=self.hidden,
                software=self.software,
                servers=self.servers,
                supporting_model=self.supporting_model,
                user=users[case.slug],
                is_attended=(case.user is not False or bool(case.turns)) and case.slug not in self.unattended,
                prepared=self.prepared.get(case.slug),
            )
            tasks.setdefault(case.slug, []).append((task, self.solver.first_request(task)))
        return tasks


def by_workspace(plans: Iterable[Plan]) -> dict[Path, list[Plan]]:
    """Group plans by workspace. The plans of one workspace make up one iteration."""
    groups: dict[Path, list[Plan]] = {}
    for plan in plans:
        groups.setdefault(plan.workspace, []).append(plan)
    return groups


def work_of(plans: Sequence[Plan]) -> Work:
    """Describe the plans of one iteration, so that the same command can find it and go on with it."""

    def hash_of(plan: Plan, max_tokens: int) -> str:
        settings = plan.metadata.settings | {"max_tokens": max_tokens}
        metadata = plan.metadata.model_copy(update={"settings": settings})
        return keys.plan_hash(metadata, plan.chosen, plan.sample, plan.solver.fingerprint)

    @cache
    def key_under(max_tokens: int) -> str:
        return digest(*sorted(hash_of(plan, max_tokens) for plan in plans))

    first = plans[0]
    return Work(key_under, first.options.max_tokens, first.study, first.options.fresh)
