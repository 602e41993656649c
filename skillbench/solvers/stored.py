"""Takes answers that already exist, for `import` and `regrade`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from skillbench.core.case import Case
from skillbench.core.estimate import ExpectedCall
from skillbench.core.grade import Grade
from skillbench.core.transcript import Transcript
from skillbench.core.trial import Trial
from skillbench.solvers.base import Solver
from skillbench.solvers.task import Job
from skillbench_providers.catalog import Model, Vendor
from skillbench_providers.client import ModelClient
from skillbench_providers.keys import digest
from skillbench_providers.pricing import Prices


@dataclass(frozen=True)
class StoredSolver(Solver):
    trials: Mapping[tuple[str, str, int], Transcript]
    """By case, arm and run. A trial that comes with grades is not graded again."""

    offers_tools = False
    calls_model = False

    async def solve(self, job: Job, client: ModelClient) -> Transcript:
        return self.recall(job, client)

    def recall(self, job: Job, client: ModelClient) -> Transcript:
        return self.trials.get((job.task.case.slug, job.task.arm.label, job.run), Transcript(state="missing"))

    def expected_calls(self, job: Job) -> list[ExpectedCall]:
        return []

    def has_log(self, case: Case) -> bool:
        return case.slug in self._cases_with_logs

    @property
    def is_graded(self) -> bool:
        trials = self.trials.values()
        return any(map(_grades, trials)) and not any(trial.needs_scoring for trial in trials)

    @cached_property
    def fingerprint(self) -> str:
        return digest(
            *(
                (key, trial.answer, [grade.passed for grade in _grades(trial)])
                for key, trial in self.trials.items()
            )
        )

    @cached_property
    def _cases_with_logs(self) -> set[str]:
        return {case for (case, _, _), trial in self.trials.items() if trial.steps}


def _grades(transcript: Transcript) -> tuple[Grade, ...]:
    return transcript.grades if isinstance(transcript, Trial) else ()


def stored_model(name: str) -> Model:
    """Stand in for the model that wrote stored answers. It is never called."""
    return Model("imported", name, None, Vendor("", free=True), Prices(""))
