"""Lists the calls that a plan's solver and scorers expect to make, with a guess at the size of each."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain

from skillbench.core.estimate import ExpectedCall
from skillbench.core.transcript import Transcript
from skillbench.planning.plan import Plan
from skillbench.planning.sizes import EXPECTED, History, SizedCall
from skillbench.scorers.exhibit import exhibit_of
from skillbench.scorers.judge import Judge
from skillbench.solvers.task import Job, Task
from skillbench.workspace.iterations import Workspace
from skillbench_providers.catalog import Model
from skillbench_providers.client import Account, ModelClient
from skillbench_providers.journal import Averages
from skillbench_providers.keys import topic_key
from skillbench_providers.types import Request


@dataclass(frozen=True)
class _ForeseenTrial:
    job: Job
    transcript: Transcript
    """It is remembered, or else holds a placeholder."""
    solving: list[SizedCall]

    @property
    def unmade(self) -> tuple[SizedCall, ...]:
        """The calls that will write the answer."""
        return tuple(call for call in self.solving if not call.remembered and not call.expected.support_stage)


class CallLister:
    """Asks the solver and the scorers of one plan what they expect."""

    def __init__(self, plan: Plan, account: Account, shards: Sequence[Workspace] = ()) -> None:
        self._plan = plan
        self._account = account
        self._shards = shards
        self._averages = cache(account.journal.averages)
        self._cases = max(1, len(plan.chosen))

    def client(self, model: Model, stage: str) -> ModelClient:
        return ModelClient(model, stage, self._account)

    def calls(self, runs: int) -> Iterator[SizedCall]:
        for jobs in self._plan.jobs(runs):
            trials = []
            # The unmade runs of a task all look alike, so their calls are worked out once.
            unmade: dict[tuple[Task, bool], tuple[_ForeseenTrial, list[SizedCall]]] = {}
            for job in jobs:
                if trial := self._remembered_trial(job):
                    scoring = self._scoring(trial)
                else:
                    waiting = self._is_waiting(job)
                    if (job.task, waiting) not in unmade:
                        trial = self._unmade_trial(job, waiting)
                        unmade[job.task, waiting] = trial, self._scoring(trial)
                    trial, scoring = unmade[job.task, waiting]
                trials.append(trial)
                yield from (*trial.solving, *scoring)
            yield from self._comparing(trials[:2])

    def _solving(self, job: Job, *, remembered: bool = False) -> list[SizedCall]:
        """Size the calls of the model under test, and then those of the supporting model."""
        solver = self._plan.solver
        expected = [replace(call, remembered=remembered) for call in solver.expected_calls(job)]
        own = [call for call in expected if not call.support_stage]
        history = self._history_of_answers(job.request, len(own))
        turns = history.averages.turns / len(own) if history and own else None
        if not history and not job.request.tools:  # Trials with tools differ too much from the others.
            history = self._history_of_stage(self._plan.model, solver.stage)
        calls = [
            SizedCall(solver.stage, self._plan.model, call, history, self._cases, measured_turns=turns)
            for call in own
        ]
        for call in expected:
            if call.support_stage:
                calls += self.sized([call], self.client(job.task.supporting_model, call.support_stage))
        return calls

    def sized(
        self, calls: Iterable[ExpectedCall], client: ModelClient, answers: tuple[SizedCall, ...] = ()
    ) -> list[SizedCall]:
        """Size calls that do not answer a case."""
        history = self._history_of_stage(client.model, client.stage)
        return [
            SizedCall(client.stage, client.model, call, history, self._cases, answers=answers)
            for call in calls
        ]

    def _remembered_trial(self, job: Job) -> _ForeseenTrial | None:
        solver = self._plan.solver
        client = self.client(self._plan.model, solver.stage)
        # Until shards are merged, the folders of their trials are in their own workspaces.
        in_shards = (replace(job, task=replace(job.task, store=shard.trials)) for shard in self._shards)
        for each in chain([job], in_shards):
            if transcript := solver.recall(each, client):
                return _ForeseenTrial(job, transcript, self._solving(job, remembered=True))
        return None

    def _is_waiting(self, job: Job) -> bool:
        """Whether a job's first call is in a batch. With tools that is a small part of it, and is ignored."""
        client = self.client(self._plan.model, self._plan.solver.stage)
        return not job.request.tools and client.is_waiting(job.request, job.draw)

    def _unmade_trial(self, job: Job, waiting: bool) -> _ForeseenTrial:
        first, *others = self._solving(job)
        solving = [replace(first, expected=replace(first.expected, waiting=waiting)), *others]
        length = sum(call.written_bytes(EXPECTED) for call in solving if not call.expected.support_stage)
        return _ForeseenTrial(job, Transcript(answer="?" * round(length)), solving)

    def _scoring(self, trial: _ForeseenTrial) -> list[SizedCall]:
        if not trial.transcript.needs_scoring:
            return []
        grader = self._plan.grader
        averages = trial.unmade[0].averages if trial.unmade else None
        calls = []
        for turn, scorers in self._plan.scorers(trial.job.task.case, trial.transcript.steps).items():
            exhibit = exhibit_of(trial.job.request, trial.transcript, grader, turn)
            for scorer in scorers:
                client = self.client(grader, scorer.stage)
                calls += self.sized(scorer.expected_calls(exhibit, client), client, trial.unmade)
        return [replace(call, chance=averages.distinct) for call in calls] if averages else calls

    def _comparing(self, pair: Sequence[_ForeseenTrial]) -> Iterator[SizedCall]:
        model = self._plan.judge
        if not model or not all(trial.transcript.is_answered for trial in pair):
            return
        judge = Judge(self._plan.locale.language)
        client = self.client(model, judge.stage)
        one, other = (exhibit_of(trial.job.request, trial.transcript, model) for trial in pair)
        expected = [*judge.expected_calls(one, other, client), *judge.expected_calls(other, one, client)]
        yield from self.sized(expected, client, pair[0].unmade + pair[1].unmade)

    def _history_of_stage(self, model: Model, stage: str) -> History | None:
        overall = self._averages(model.name, stage).get(None)
        return History(overall, overall.calls) if overall else None

    def _history_of_answers(self, request: Request, replies: int) -> History | None:
        """Return what is known of the answers to this request, or else of those to the cases like it."""
        if own := self._averages(self._plan.model.name, self._plan.solver.stage).get(topic_key(request)):
            return History(own, samples=None)
        return self._histories_by_kind.get(_kind(request, replies))

    @cached_property
    def _histories_by_kind(self) -> dict[Hashable, History]:
        solver = self._plan.solver
        by_topic = self._averages(self._plan.model.name, solver.stage)
        kinds: dict[Hashable, dict[str, Averages]] = defaultdict(dict)
        for job in chain.from_iterable(self._plan.jobs(1)):
            if (topic := topic_key(job.request)) in by_topic:
                replies = sum(not call.support_stage for call in solver.expected_calls(job))
                kinds[_kind(job.request, replies)][topic] = by_topic[topic]
        return {kind: History.of_other_cases(list(cases.values())) for kind, cases in kinds.items()}


def _kind(request: Request, replies: int) -> Hashable:
    """Cases tell of each other if they agree in having a skill, in having tools, and in their turns."""
    return bool(request.system), bool(request.tools), replies
