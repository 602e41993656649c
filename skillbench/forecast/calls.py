"""Goes through a plan as the pipeline would, and lists its calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from skillbench.core.trial import Trial
from skillbench.pipeline.exhibits import exhibit_of, views
from skillbench.planning.classification import TOKENS_PER_CASE, Sorted, batches, sorting_request
from skillbench.planning.plan import Job, Plan
from skillbench.planning.tool_selection import to_sort
from skillbench.scorers.grader import grading_request
from skillbench.scorers.judge import comparing_request
from skillbench.scorers.rubric import rating_request
from skillbench.scorers.structured import draw_of
from skillbench.solvers.conversation import Answer, record_of
from skillbench.workspace.iterations import Workspace
from skillbench_providers.catalog import Model
from skillbench_providers.journal import Averages, Journal
from skillbench_providers.keys import call_key, topic_key
from skillbench_providers.pricing import CHARACTERS_PER_TOKEN, likely_input_tokens, likely_tokens
from skillbench_providers.types import Reply, Request

ANSWER_TOKENS, VERDICT_TOKENS, JUDGEMENT_TOKENS = 700, 50, 80
LOW, EXPECTED, HIGH = ENDS = range(3)
# How far each end stands from a guess, for input and for output.
ASSUMED = ((0.4, 0.02), (1, 1), (1.8, 6))
LEARNT = ((0.85, 0.7), (1, 1), (1.2, 1.5))
ASSUMED_TURNS = (1, 4, 10)


@dataclass(frozen=True)
class Call:
    """Or, with tools, all the calls of one trial."""

    stage: str
    model: Model
    request: Request
    remembered: bool
    known: Averages | None
    assumed_output: int
    chance: float = 1.0
    """That it is made at all: identical answers share one grading."""
    quotes: tuple["Call", ...] = ()
    """The answers that its input holds."""

    @cached_property
    def input_tokens(self) -> float:
        return likely_input_tokens(self.request) * (self.known.tokens_per_guess if self.known else 1)

    @property
    def output_tokens(self) -> float:
        return self.known.output_tokens if self.known else self.assumed_output

    @property
    def stand_in(self) -> str:
        """For a reply that does not exist yet: text of its likely length."""
        return "?" * round(self.known.text_bytes if self.known else self.output_tokens * CHARACTERS_PER_TOKEN)

    @cached_property
    def tokens(self) -> list[tuple[float, float]]:
        """In and out, at each end."""
        return [self._tokens(end) for end in ENDS]

    def _tokens(self, end: int) -> tuple[float, float]:
        more_in, more_out = (LEARNT if self.known else ASSUMED)[end]
        guessed = (answer for answer in self.quotes if not answer.remembered and answer.output_tokens)
        doubt = sum(likely_tokens(a.stand_in) * (a.tokens[end][1] / a.output_tokens - 1) for a in guessed)
        tokens_out = min(self.output_tokens * more_out, self.request.max_tokens)
        return max(self.input_tokens + doubt, 0) * more_in, tokens_out

    def turns(self, end: int) -> float:
        if not self.request.tools:
            return 1
        return self.known.turns if self.known else ASSUMED_TURNS[end]


class Walk:
    def __init__(self, plan: Plan, journal: Journal, epoch: int | None) -> None:
        """With no epoch, nothing is remembered."""
        self._plan, self._journal, self._epoch = plan, journal, epoch
        self._averages = cache(journal.averages)

    def sorting(self) -> Iterator[Call]:
        for cases in batches(to_sort(self._plan, Sorted(self._journal, self._epoch))):
            yield self._asked("sort", self._plan.grader, sorting_request(cases), TOKENS_PER_CASE * len(cases))

    def calls(self, runs: int) -> Iterator[Call]:
        for jobs in self._plan.jobs(runs):
            # The runs of an arm that are still to be made all look alike, so each is worked out once.
            foreseen = cache(lambda side, jobs=jobs: self._trial(jobs[side], None))
            trials = [
                self._trial(job, known)
                if (known := self._known_trial(job))
                else foreseen(number % len(self._plan.arms))
                for number, job in enumerate(jobs)
            ]
            for answer, _, grading in trials:
                yield from [answer, *grading] if self._plan.given is None else grading
            yield from self._comparing(
                [(job, *trial[:2]) for job, trial in zip(jobs[:2], trials, strict=False)]
            )

    def answer(self, job: Job, *, remembered: bool = False) -> Call:
        model, request = self._plan.model, job.task.request
        known = self._known(model, "generate", request)
        return Call("generate", model, request, remembered, known, min(ANSWER_TOKENS, request.max_tokens))

    def _trial(self, job: Job, known: Trial | None) -> tuple[Call, Trial, list[Call]]:
        """The call for its answer, the trial or a stand-in for it, and the calls that grade it."""
        answer = self.answer(job, remembered=known is not None)
        trial = known or replace(job.blank, answer=answer.stand_in)
        return (
            answer,
            trial,
            list(self._grading(job, answer, trial)) if _is_answered(trial) and not trial.grades else [],
        )

    def _known_trial(self, job: Job) -> Trial | None:
        return self._plan.imported(job) or self._remembered(job)

    def _remembered(self, job: Job) -> Trial | None:
        if self._epoch is None:
            return None
        key, store = (
            call_key(self._plan.model, job.task.request, job.draw),
            Workspace(self._plan.workspace).trials,
        )
        record = record_of(self._journal, key, self._epoch, store) if job.task.kit.has_folder else None
        if job.task.kit.has_folder and not record:
            return None
        if not (entry := self._journal.find(record.calls[-1] if record else key, self._epoch)):
            return None
        reply = Reply.model_validate_json(entry.reply)
        done = Answer(reply, record.steps, store / record.folder) if record else Answer(reply)
        return done.as_trial(job.task, job.run)

    def _grading(self, job: Job, answer: Call, trial: Trial) -> Iterator[Call]:
        plan, case, language = self._plan, job.task.case, self._plan.locale.language
        exhibit = exhibit_of(job.task.request, trial, plan.grader)
        chance = answer.known.distinct if answer.known and not answer.remembered else 1
        for seen, assertions in views(exhibit, trial, case.assertions):
            if judged := [assertion for assertion in assertions if not assertion.checks]:
                request, tokens = grading_request(seen, judged, language), VERDICT_TOKENS * len(judged)
                yield replace(self._asked("grade", plan.grader, request, tokens, answer), chance=chance)
        if plan.rubric:
            request = rating_request(exhibit, plan.rubric, case.criteria, language)
            yield self._asked(
                "rate", plan.grader, request, VERDICT_TOKENS * len(plan.rubric.dimensions), answer
            )

    def _comparing(self, pair: Sequence[tuple[Job, Call, Trial]]) -> Iterator[Call]:
        if (judge := self._plan.judge) and all(_is_answered(trial) for *_, trial in pair):
            exhibits = [exhibit_of(job.task.request, trial, judge) for job, _, trial in pair]
            for a, b in (exhibits, exhibits[::-1]):
                request = comparing_request(a, b, self._plan.locale.language)
                yield self._asked("compare", judge, request, JUDGEMENT_TOKENS, *(call for _, call, _ in pair))

    def _asked(self, stage: str, model: Model, request: Request, output: int, *quotes: Call) -> Call:
        exists = self._epoch is not None and all(answer.remembered for answer in quotes)
        remembered = exists and self._journal.find(call_key(model, request, draw_of(0)), self._epoch or 0)
        return Call(
            stage, model, request, bool(remembered), self._known(model, stage, request), output, quotes=quotes
        )

    def _known(self, model: Model, stage: str, request: Request) -> Averages | None:
        """Trials with tools differ too much for one to tell of another."""
        averages = self._averages(model.name, stage)
        return (
            averages.get(topic_key(request), None if request.tools else averages.get(None))
            if averages
            else None
        )


def _is_answered(trial: Trial) -> bool:
    return trial.state == "done" and trial.answer is not None
