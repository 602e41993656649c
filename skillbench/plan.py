"""What a command will ask of which model. `run` carries a plan out, and `estimate` prices the same one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skillbench.analysis.intervals import ALPHA
from skillbench.analysis.looks import AUTO_ALPHA, AUTO_RUNS
from skillbench.inputs.case import Case
from skillbench.judge.exhibit import Exhibit
from skillbench.options import TrialOptions
from skillbench.results import CaseRecord, Claim, Metadata, Trial
from skillbench.runner.arm import Arm
from skillbench.runner.task import request_for
from skillbench.words import Words, words_in
from skillbench_prompts import fingerprints
from skillbench_providers.caller import digest
from skillbench_providers.catalog import Model
from skillbench_providers.pricing import price_data
from skillbench_providers.turnstile import Rank
from skillbench_providers.types import Request

# When money or a rate limit is short, what is begun is finished before more is begun.
STAGES = ("grade", "compare", "generate")


@dataclass(frozen=True)
class Job:
    """One answer to get."""

    case: Case
    arm: Arm
    run: int
    request: Request
    draw: str
    place: Rank

    def rank(self, stage: str) -> Rank:
        return (STAGES.index(stage), *self.place)

    def exhibit(self, answer: str) -> Exhibit:
        return Exhibit(self.request.prompt, answer, self.request.attachments)


@dataclass(frozen=True, kw_only=True)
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
    def words(self) -> Words:
        return words_in(self.options.lang)

    @property
    def chosen(self) -> list[Case]:
        return [case for case in self.cases if self.only is None or case.slug in self.only]

    def imported(self, job: Job) -> Trial | None:
        if self.given is None:
            return None
        missing = Trial(case=job.case.slug, arm=job.arm.label, run=job.run, state="missing")
        return self.given.get((job.case.slug, job.arm.label, job.run), missing)

    def jobs(self, runs: int) -> Iterator[list[Job]]:
        """A list for each case, with the first run of each arm in front.

        Jobs are ranked by run, then case, then plan, then arm. So a run that stops at any point has
        whole pairs, spread evenly over the cases, skills and models.
        """
        seen: Counter[int] = Counter()
        for number, case in enumerate(self.cases):
            requests = [self._requests[case.slug, arm.label] for arm in self.arms]
            draws = []
            for request in requests:
                # Twin requests take successive draws, so that a skill against itself is a real test.
                twin = hash((request.system, request.prompt, request.attachments))
                seen[twin] += 1
                draws.append(seen[twin])
            if self.only is None or case.slug in self.only:
                yield [
                    Job(
                        case,
                        arm,
                        run,
                        request,
                        f"{self.sample}/{draw}/{run}",
                        (run, number, self.position, side),
                    )
                    for run in range(1, runs + 1)
                    for side, (arm, request, draw) in enumerate(zip(self.arms, requests, draws, strict=True))
                ]

    @cached_property
    def records(self) -> tuple[CaseRecord, ...]:
        return tuple(
            CaseRecord(
                eval_id=case.id,
                eval_name=case.slug,
                prompt=case.prompt,
                assertions=tuple(Claim(id=a.id, text=a.text, weight=a.weight) for a in case.assertions),
                category=case.category,
                message=self._requests[case.slug, self.arms[0].label].prompt if case.files else None,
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
            grader=None if self.given and any(t.grades for t in self.given.values()) else self.grader.name,
            judge=self.judge and self.judge.name,
            arms=arms,
            evals_run=tuple(case.id for case in cases),
            alpha=AUTO_ALPHA if self.options.runs == "auto" else ALPHA,
            settings={
                "runs": self.options.runs,
                "max_tokens": self.options.max_tokens,
                "lang": self.options.lang,
            },
            cases_hash=digest([(case.prompt, [(f.path, f.data) for f in case.files]) for case in cases])[:16],
            assertions_hash=digest([case.assertions for case in cases])[:16],
            prompt_hashes=fingerprints("skill", "task", "grade_rules", "grade", "compare_rules", "compare"),
            price_data=price_data(),
        )

    @property
    def digest(self) -> str:
        """Equal for plans that would make the same calls and write the same files."""
        known = self.metadata.model_dump_json(exclude={"price_data"})
        return digest(known, [record.eval_name for record in self.records], self.sample, self.given)

    @cached_property
    def _requests(self) -> dict[tuple[str, str], Request]:
        return {
            (case.slug, arm.label): request_for(case, arm, self.options.max_tokens)
            for case in self.cases
            for arm in self.arms
        }


def by_workspace(plans: Iterable[Plan]) -> dict[Path, list[Plan]]:
    """The plans of one workspace make up one iteration."""
    groups: dict[Path, list[Plan]] = {}
    for plan in plans:
        groups.setdefault(plan.workspace, []).append(plan)
    return groups


def digest_of(plans: Iterable[Plan]) -> str:
    return digest(*sorted(plan.digest for plan in plans))
