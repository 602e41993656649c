"""What a command will ask of which model. `run` carries a plan out, and `estimate` prices the same one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from skillbench.core.arm import PLAIN, Arm
from skillbench.core.case import Case
from skillbench.core.options import TrialOptions
from skillbench.core.results import AssertionRecord, CaseRecord, Metadata
from skillbench.core.rubric import Rubric
from skillbench.core.tools import ToolConfig
from skillbench.core.trial import Trial
from skillbench.loading.findings import listed
from skillbench.loading.project import project_root
from skillbench.locales import Locale, get_locale
from skillbench.solvers.base import Task
from skillbench.stats.interim import AUTO_ALPHA, AUTO_RUNS
from skillbench.stats.intervals import ALPHA
from skillbench_prompts import fingerprints
from skillbench_providers.catalog import Model
from skillbench_providers.keys import digest
from skillbench_providers.pricing import price_data
from skillbench_providers.priority import Priority
from skillbench_providers.types import Request

# When money or a rate limit is short, what is begun is finished before more is begun.
STAGES = ("grade", "rate", "compare", "generate")
RECORDED_OPTIONS = ("runs", "max_tokens", "tools", "load", "max_turns", "network", "lang")


@dataclass(frozen=True)
class Job:
    """One answer to get."""

    task: Task
    run: int
    draw: str
    place: Priority

    def rank(self, stage: str) -> Priority:
        return (STAGES.index(stage), *self.place)

    @property
    def blank(self) -> Trial:
        return Trial(case=self.task.case.slug, arm=self.task.arm.label, run=self.run)


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """One skill on one model."""

    name: str
    workspace: Path
    cases: tuple[Case, ...]
    arms: tuple[Arm, ...]
    """The one under test first, and its baseline last."""
    model: Model
    grader: Model
    judge: Model | None
    options: TrialOptions
    rubric: Rubric | None = None
    kits: Mapping[str, ToolConfig] = field(default_factory=dict)
    """By case, once the plan is equipped."""
    remarks: tuple[str, ...] = ()
    position: int = 0
    """Among the plans of one command."""
    sample: str = ""
    """Plans with different samples share no answers."""
    only: frozenset[str] | None = None
    """A shard's cases. The others still count when draws are numbered."""
    given: Mapping[tuple[str, str, int], Trial] | None = None
    """Trials that were made elsewhere, by case, arm and run. With these, the model is never called."""

    @property
    def looks(self) -> tuple[int, ...]:
        """After how many runs the verdict is looked at."""
        return AUTO_RUNS if self.options.runs == "auto" else (self.options.runs,)

    @cached_property
    def locale(self) -> Locale:
        return get_locale(self.options.lang)

    @property
    def models(self) -> list[Model]:
        """All that it may call."""
        return [
            model for model in (self.model if self.given is None else None, self.grader, self.judge) if model
        ]

    @property
    def chosen(self) -> list[Case]:
        return [case for case in self.cases if self.only is None or case.slug in self.only]

    def imported(self, job: Job) -> Trial | None:
        if self.given is None:
            return None
        blank = job.blank
        return self.given.get((blank.case, blank.arm, blank.run), replace(blank, state="missing"))

    def kit(self, case: Case) -> ToolConfig:
        return self.kits.get(case.slug, PLAIN)

    @cached_property
    def hidden(self) -> tuple[Path, ...]:
        """What no trial may read."""
        places = [
            self.workspace,
            self.options.evals,
            *(project_root(arm.skill.folder) for arm in self.arms if arm.skill),
        ]
        return tuple(dict.fromkeys(place.resolve() for place in places if place))

    def jobs(self, runs: int) -> Iterator[list[Job]]:
        """A list for each case, with the first run of each arm in front.

        Jobs are ranked by run, then case, then plan, then arm. So a run that stops at any point has
        whole pairs, spread evenly over the cases, skills and models.
        """
        seen: Counter[tuple[Request, str]] = Counter()
        for number, case in enumerate(self.cases):
            draws = []
            for task in self._tasks[case.slug]:
                # Twins take successive draws, so that a skill against itself is a real test.
                twin = task.request.model_copy(update={"tools": ()}), task.surroundings
                seen[twin] += 1
                draws.append(f"{self.sample}/{task.surroundings}/{seen[twin]}")
            if self.only is None or case.slug in self.only:
                yield [
                    Job(task, run, f"{draws[side]}/{run}", (run, number, self.position, side))
                    for run in range(1, runs + 1)
                    for side, task in enumerate(self._tasks[case.slug])
                ]

    @cached_property
    def records(self) -> tuple[CaseRecord, ...]:
        return tuple(
            CaseRecord(
                eval_id=case.id,
                eval_name=case.slug,
                prompt=case.prompt,
                assertions=tuple(
                    AssertionRecord(id=a.id, text=a.text, weight=a.weight) for a in case.assertions
                ),
                category=case.category,
                message=message
                if (message := self._tasks[case.slug][0].request.prompt) != case.prompt
                else None,
                tools=self.kit(case).tools,
                tools_because=self.kit(case).why or None,
            )
            for case in self.chosen
        )

    @cached_property
    def metadata(self) -> Metadata:
        """All that is known before the first call."""
        cases, arms = self.chosen, tuple(arm.record for arm in self.arms)
        return Metadata(
            skill_name=self.name,
            skill_hash=arms[0].skill_hash,
            model=self.model.name,
            grader=None if self._is_graded_already else self.grader.name,
            judge=self.judge and self.judge.name,
            rubric=self.rubric,
            remarks=(*self.remarks, *self._withheld_inputs()),
            arms=arms,
            evals_run=tuple(case.id for case in cases),
            alpha=AUTO_ALPHA if self.options.runs == "auto" else ALPHA,
            settings={name: getattr(self.options, name) for name in RECORDED_OPTIONS},
            cases_hash=_in_any_order(
                (c.prompt, self.kit(c), [(f.path, f.data) for f in c.files]) for c in cases
            ),
            assertions_hash=assertions_hash(cases),
            prompt_hashes=fingerprints(
                "skill", "task", "grade_rules", "grade", "compare_rules", "compare", "exhibit", "rate_rules"
            ),
            price_data=price_data(),
        )

    @property
    def digest(self) -> str:
        """Equal for plans that would make the same calls and write the same files."""
        known = self.metadata.model_dump_json(exclude={"price_data"})
        return digest(known, [(r.eval_name, r.prompt) for r in self.records], self.sample, self.given)

    def has_log(self, case: Case) -> bool:
        """Whether its trials use tools, or did where they were made."""
        return self.kit(case).tools != "none" or case.slug in self._imported_with_logs

    @cached_property
    def _imported_with_logs(self) -> set[str]:
        return {trial.case for trial in (self.given or {}).values() if trial.steps}

    @property
    def _is_graded_already(self) -> bool:
        return bool(self.given) and all(trial.grades for trial in (self.given or {}).values())

    def _withheld_inputs(self) -> Iterator[str]:
        """A task that lacks its input shows a lift that means nothing. SKILL.md is never a task's input."""
        if cases := [c.slug for c in self.chosen if any(not n.endswith("SKILL.md") for n in c.withheld)]:
            yield self.locale("selection.withheld", cases=listed(cases))

    @cached_property
    def _tasks(self) -> dict[str, list[Task]]:
        return {
            case.slug: [Task(case, arm, self.kit(case), self.options.max_tokens) for arm in self.arms]
            for case in self.cases
        }


def assertions_hash(cases: Iterable[Case]) -> str:
    return _in_any_order(
        (c.prompt, [(a.id, a.text, a.weight, a.checks) for a in c.assertions]) for c in cases
    )


def _in_any_order(parts: Iterable[object]) -> str:
    return digest(sorted(map(digest, parts)))[:16]


def by_workspace(plans: Iterable[Plan]) -> dict[Path, list[Plan]]:
    """The plans of one workspace make up one iteration."""
    groups: dict[Path, list[Plan]] = {}
    for plan in plans:
        groups.setdefault(plan.workspace, []).append(plan)
    return groups


def digest_of(plans: Iterable[Plan]) -> str:
    return digest(*sorted(plan.digest for plan in plans))
