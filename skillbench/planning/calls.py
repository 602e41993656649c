"""Lists the calls that a plan's solver and scorers expect to make, with a guess at the size of each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from skillbench.core.estimate import ExpectedCall
from skillbench.core.transcript import Transcript
from skillbench.planning.plan import Plan
from skillbench.scorers.exhibit import exhibit_of
from skillbench.scorers.judge import Judge
from skillbench.solvers.task import Job, Task
from skillbench_providers.catalog import Model
from skillbench_providers.client import Account, ModelClient
from skillbench_providers.journal import Averages
from skillbench_providers.keys import topic_key
from skillbench_providers.pricing import CHARACTERS_PER_TOKEN, likely_input_tokens, likely_tokens
from skillbench_providers.types import Request

LOW, EXPECTED, HIGH = SCENARIOS = range(3)
# How far the input and the output stand from a guess in each scenario.
SPREAD_OF_ASSUMPTIONS = ((0.4, 0.02), (1, 1), (1.8, 6))
SPREAD_OF_AVERAGES = ((0.85, 0.7), (1, 1), (1.2, 1.5))


@dataclass(frozen=True)
class SizedCall:
    """An expected call, with what earlier runs tell of its size."""

    stage: str
    model: Model
    expected: ExpectedCall
    averages: Averages | None
    chance: float = 1.0
    """The chance that it is made at all, since identical answers share one grading."""
    answers: tuple["SizedCall", ...] = ()
    """The calls whose replies, which do not exist yet, are part of its input."""

    @property
    def request(self) -> Request:
        return self.expected.request

    @property
    def remembered(self) -> bool:
        return self.expected.remembered and not self.answers

    @cached_property
    def input_tokens(self) -> float:
        return likely_input_tokens(self.request) * (self.averages.tokens_per_guess if self.averages else 1)

    @property
    def output_tokens(self) -> float:
        return self.averages.output_tokens if self.averages else self.expected.output_tokens

    @property
    def placeholder(self) -> str:
        """Text of the length that the reply is likely to have."""
        length = self.averages.text_bytes if self.averages else self.output_tokens * CHARACTERS_PER_TOKEN
        return "?" * round(length)

    @cached_property
    def tokens(self) -> list[tuple[float, float]]:
        """The input and output tokens in each scenario."""
        return [self._tokens(scenario) for scenario in SCENARIOS]

    def turns(self, scenario: int) -> float:
        if self.averages and self.request.tools:
            return self.averages.turns
        return self.expected.turns[scenario]

    def _tokens(self, scenario: int) -> tuple[float, float]:
        spread = SPREAD_OF_AVERAGES if self.averages else SPREAD_OF_ASSUMPTIONS
        input_factor, output_factor = spread[scenario]
        tokens_in = self.input_tokens
        for answer in self.answers:
            if answer.output_tokens:
                growth = answer.tokens[scenario][1] / answer.output_tokens - 1
                tokens_in += likely_tokens(answer.placeholder) * growth
        tokens_out = min(self.output_tokens * output_factor, self.request.max_tokens)
        return max(tokens_in, 0) * input_factor, tokens_out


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

    def __init__(self, plan: Plan, account: Account) -> None:
        self._plan = plan
        self._account = account
        self._averages = cache(account.journal.averages)

    def client(self, model: Model, stage: str) -> ModelClient:
        return ModelClient(model, stage, self._account)

    def calls(self, runs: int) -> Iterator[SizedCall]:
        for jobs in self._plan.jobs(runs):
            trials = []
            # The unmade runs of a task all look alike, so their calls are worked out once.
            unmade: dict[Task, tuple[_ForeseenTrial, list[SizedCall]]] = {}
            for job in jobs:
                if trial := self._remembered_trial(job):
                    scoring = self._scoring(trial)
                else:
                    if job.task not in unmade:
                        trial = self._unmade_trial(job)
                        unmade[job.task] = trial, self._scoring(trial)
                    trial, scoring = unmade[job.task]
                trials.append(trial)
                yield from (*trial.solving, *scoring)
            yield from self._comparing(trials[:2])

    def solving(self, job: Job, *, remembered: bool = False) -> list[SizedCall]:
        solver = self._plan.solver
        calls = []
        for call in solver.expected_calls(job):
            model = job.task.supporting_model if call.support_stage else self._plan.model
            client = self.client(model, call.support_stage or solver.stage)
            calls += self.sized([replace(call, remembered=remembered)], client)
        return calls

    def sized(
        self, calls: Iterable[ExpectedCall], client: ModelClient, answers: tuple[SizedCall, ...] = ()
    ) -> list[SizedCall]:
        return [
            SizedCall(
                client.stage, client.model, call, self._averages_for(client, call.request), answers=answers
            )
            for call in calls
        ]

    def _remembered_trial(self, job: Job) -> _ForeseenTrial | None:
        solver = self._plan.solver
        transcript = solver.recall(job, self.client(self._plan.model, solver.stage))
        return _ForeseenTrial(job, transcript, self.solving(job, remembered=True)) if transcript else None

    def _unmade_trial(self, job: Job) -> _ForeseenTrial:
        solving = self.solving(job)
        answer = "".join(call.placeholder for call in solving if not call.expected.support_stage)
        return _ForeseenTrial(job, Transcript(answer=answer), solving)

    def _scoring(self, trial: _ForeseenTrial) -> list[SizedCall]:
        if not trial.transcript.needs_scoring:
            return []
        grader = self._plan.grader
        averages = trial.unmade[0].averages if trial.unmade else None
        calls = []
        for turn, scorers in self._plan.scorers(trial.job.task.case).items():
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

    def _averages_for(self, client: ModelClient, request: Request) -> Averages | None:
        by_topic = self._averages(client.model.name, client.stage)
        if not by_topic:
            return None
        # Trials with tools differ too much for one case to tell of another.
        return by_topic.get(topic_key(request), None if request.tools else by_topic.get(None))
