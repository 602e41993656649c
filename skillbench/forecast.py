"""Prices a plan without a call: what the journal holds is free, and what it has seen sharpens the rest."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property
from statistics import fmean

from pydantic import Field, InstanceOf

from skillbench.judge.asking import draw_of
from skillbench.judge.compare import comparing_request
from skillbench.judge.grade import grading_request
from skillbench.plan import Job, Plan, by_workspace, digest_of
from skillbench.workspace.iterations import Workspace
from skillbench_providers.caller import key_of, topic_of
from skillbench_providers.catalog import Model
from skillbench_providers.journal import Averages, Journal
from skillbench_providers.pricing import (
    CHARACTERS_PER_TOKEN,
    likely_input_tokens,
    likely_tokens,
    price_data,
    total,
)
from skillbench_providers.types import Frozen, Reply, Request, Usage
from skillbench_providers.warmup import least_cached_tokens

ANSWER_TOKENS, VERDICT_TOKENS, JUDGEMENT_TOKENS = 700, 50, 80
TOKENS_PER_SECOND = 60
# How far the low, the expected and the high figure stand from a guess, for input and for output.
ASSUMED = ((0.4, 0.02), (1, 1), (1.8, 6))
LEARNT = ((0.85, 0.7), (1, 1), (1.2, 1.5))
LOW, EXPECTED, HIGH = range(3)


class Range(Frozen):
    """US dollars. None if a price is unknown."""

    low: float | None
    expected: float | None
    high: float | None


class Item(Frozen):
    """One stage of one skill on one model."""

    skill: str
    model: str
    stage: str
    called: str
    """The model that does the work: the grader, when the stage is grading."""
    calls: int
    remembered_calls: int
    input_tokens: int
    output_tokens: int
    learnt: bool
    """Whether the token counts come from earlier runs."""
    usd: Range
    batch_usd: Range
    seconds: float


class Overhead(Frozen):
    """What a skill adds in real use, at list price."""

    skill: str
    model: str
    input_tokens: int
    usd_per_1000_uses: float | None


class Estimate(Frozen):
    calls: int
    remembered_calls: int
    usd: Range
    """For the options given: in batches if --batch is."""
    live_usd: Range
    batch_usd: Range
    seconds: float
    """Live, if no rate limit gets in the way."""
    prices: str
    priced_on: date
    cases: int
    runs: int | str
    payers: dict[str, str]
    items: tuple[Item, ...]
    overheads: tuple[Overhead, ...]
    to_call: tuple[InstanceOf[Model], ...] = Field(exclude=True)


@dataclass(frozen=True)
class _Call:
    stage: str
    model: Model
    request: Request
    remembered: Reply | None
    known: Averages | None
    assumed_output: int
    chance: float = 1.0
    """That it is made at all: identical answers share one grading."""
    quotes: tuple["_Call", ...] = ()
    """The answers that its input holds."""

    def tokens(self, at: int) -> tuple[float, float]:
        """In and out, at the low end, as expected, or at the high end."""
        more_in, more_out = (LEARNT if self.known else ASSUMED)[at]
        guessed = [answer for answer in self.quotes if not answer.remembered]
        doubt = sum(likely_tokens(a.text) * (a.tokens(at)[1] / (a.output_tokens or 1) - 1) for a in guessed)
        return max(self.input_tokens + doubt, 0) * more_in, min(
            self.output_tokens * more_out, self.request.max_tokens
        )

    @cached_property
    def input_tokens(self) -> float:
        return likely_input_tokens(self.request) * (self.known.tokens_per_guess if self.known else 1)

    @property
    def output_tokens(self) -> float:
        return self.known.output_tokens if self.known else self.assumed_output

    @property
    def text(self) -> str:
        """The reply, or a stand-in of its likely length."""
        if self.remembered:
            return self.remembered.text
        return "?" * round(self.known.text_bytes if self.known else self.output_tokens * CHARACTERS_PER_TOKEN)


def forecast(plans: Sequence[Plan]) -> Estimate:
    items: list[Item] = []
    overheads: list[Overhead] = []
    for folder, group in by_workspace(plans).items():
        workspace = Workspace(folder)
        with closing(workspace.peek_at_journal()) as journal:
            epoch = workspace.epoch_for(digest_of(group), journal, group[0].options.fresh)
            for plan in group:
                walk = _Walk(plan, journal, epoch)
                items += walk.items()
                overheads.append(walk.overhead())
    models = {model.name: model for plan in plans for model in (plan.model, plan.grader, plan.judge) if model}
    live, batched = _sum([item.usd for item in items]), _sum([item.batch_usd for item in items])
    return Estimate(
        calls=sum(item.calls for item in items),
        remembered_calls=sum(item.remembered_calls for item in items),
        usd=batched if plans[0].options.batch else live,
        live_usd=live,
        batch_usd=batched,
        seconds=_seconds(items, models, plans[0].options.concurrency),
        prices=price_data(),
        priced_on=date.today(),
        cases=sum(
            len({case.slug for plan in group for case in plan.chosen})
            for group in by_workspace(plans).values()
        ),
        runs=plans[0].options.runs,
        payers={item.called: models[item.called].payer for item in items if item.calls},
        items=tuple(items),
        overheads=tuple(overheads),
        to_call=tuple(dict.fromkeys(models[item.called] for item in items if item.calls)),
    )


class _Walk:
    """Goes through a plan as the pipeline would."""

    def __init__(self, plan: Plan, journal: Journal, epoch: int | None) -> None:
        self._plan, self._journal, self._epoch = plan, journal, epoch
        self._averages = cache(journal.averages)

    def items(self) -> Iterator[Item]:
        # With --runs auto, the figures are for the first, the middle and the last look.
        looks, stages = self._plan.looks, cache(self._stages)
        fewest, usual, most = (stages(looks[index]) for index in (0, len(looks) // 2, -1))
        for stage, calls in usual.items():
            due = [call for call in calls if not call.remembered]

            def prices(batch: bool, stage: str = stage) -> Range:
                low, expected, high = (
                    _price(look[stage], at, batch) for at, look in enumerate((fewest, usual, most))
                )
                return Range(low=low, expected=expected, high=high)

            known = calls[0].known
            yield Item(
                skill=self._plan.name,
                model=self._plan.model.name,
                stage=stage,
                called=calls[0].model.name,
                calls=len(due),
                remembered_calls=len(calls) - len(due),
                input_tokens=round(sum(call.input_tokens for call in due)),
                output_tokens=round(sum(call.output_tokens for call in due)),
                learnt=known is not None,
                usd=prices(False),
                batch_usd=prices(calls[0].model.vendor.batches),
                seconds=(known and known.seconds) or 1 + calls[0].output_tokens / TOKENS_PER_SECOND,
            )

    def overhead(self) -> Overhead:
        pairs = [(self._answer(jobs[0]), self._answer(jobs[-1])) for jobs in self._plan.jobs(1)]
        tariff = self._plan.model.tariff
        sides = [
            total(
                tariff.list_price(
                    Usage(input_tokens=round(c.input_tokens), output_tokens=round(c.output_tokens))
                )
                for c in side
            )
            for side in zip(*pairs, strict=True)
        ]
        return Overhead(
            skill=self._plan.name,
            model=self._plan.model.name,
            input_tokens=round(fmean(ours.input_tokens - theirs.input_tokens for ours, theirs in pairs)),
            usd_per_1000_uses=None
            if sides[0] is None or sides[1] is None
            else round(1000 * (sides[0] - sides[1]) / len(pairs), 4),
        )

    def _stages(self, runs: int) -> dict[str, list[_Call]]:
        stages = defaultdict(list)
        for jobs in self._plan.jobs(runs):
            for call in self._case(jobs):
                stages[call.stage].append(call)
        return stages

    def _case(self, jobs: Sequence[Job]) -> Iterator[_Call]:
        plan, answers = self._plan, [self._answer(job) for job in jobs]
        yield from answers if plan.given is None else ()
        usable = {
            number: job.exhibit(answer.text)
            for number, (job, answer) in enumerate(zip(jobs, answers, strict=True))
            if not (answer.remembered and answer.remembered.stop == "cut")
        }
        judged = [assertion for assertion in jobs[0].case.assertions if not assertion.checks]
        for number, exhibit in usable.items() if judged and plan.metadata.grader else ():
            request, answer = grading_request(exhibit, judged, plan.words.language), answers[number]
            call = self._call("grade", plan.grader, request, draw_of(0), VERDICT_TOKENS * len(judged))
            chance = answer.known.distinct if answer.known and not answer.remembered else 1
            yield replace(call, chance=chance, quotes=(answer,))
        if plan.judge and 0 in usable and 1 in usable:
            for first in (0, 1):
                request = comparing_request(usable[first], usable[1 - first], plan.words.language)
                call = self._call("compare", plan.judge, request, draw_of(0), JUDGEMENT_TOKENS)
                yield replace(call, quotes=tuple(answers[:2]))

    def _answer(self, job: Job) -> _Call:
        if trial := self._plan.imported(job):
            reply = Reply(text=trial.answer or "", stop="cut" if trial.answer is None else "done")
            return _Call("generate", self._plan.model, job.request, reply, None, 0)
        return self._call(
            "generate", self._plan.model, job.request, job.draw, min(ANSWER_TOKENS, job.request.max_tokens)
        )

    def _call(self, stage: str, model: Model, request: Request, draw: str, output: int) -> _Call:
        averages = self._averages(model.name, stage)
        entry = None if self._epoch is None else self._journal.find(key_of(model, request, draw), self._epoch)
        remembered = Reply.model_validate_json(entry.reply) if entry else None
        known = averages.get(topic_of(request), averages.get(None)) if averages else None
        return _Call(stage, model, request, remembered, known, output)


def _price(calls: Sequence[_Call], at: int, batch: bool) -> float | None:
    """Calls that share a system prompt are priced as one that writes its cache, and others that read it."""
    groups = defaultdict(list)
    for call in calls:
        if not call.remembered:
            groups[call.request.system].append(call)
    amounts = []
    for system, (first, *others) in groups.items():
        group, model = (first, *others), first.model
        tokens_in, tokens_out = (
            round(fmean(side)) for side in zip(*(c.tokens(at) for c in group), strict=True)
        )
        share = likely_tokens(system) / (likely_input_tokens(first.request) or 1)
        cached = model.vendor.caches and share * first.input_tokens >= least_cached_tokens(model.id)
        prefix = min(round(share * first.tokens(at)[0]), tokens_in) if cached else 0
        usage = Usage(input_tokens=tokens_in, output_tokens=tokens_out)
        writing = usage.model_copy(update={"cache_write_tokens": prefix})
        reading = usage.model_copy(update={"cache_read_tokens": 0 if at == HIGH else prefix})
        leader = model.tariff.bill(writing, batch=batch and not cached, long_cache=batch)
        follower = model.tariff.bill(reading, batch=batch)
        amounts += [leader, follower and follower * max(0, sum(call.chance for call in group) - 1)]
    return total(amounts)


def _sum(ranges: Sequence[Range]) -> Range:
    return Range(**{end: total(getattr(each, end) for each in ranges) for end in Range.model_fields})


def _seconds(items: Sequence[Item], models: Mapping[str, Model], concurrency: int | None) -> float:
    """The busiest model's waves of calls, and then the slowest answer and its grading."""
    due = [item for item in items if item.calls]
    queues: defaultdict[str, float] = defaultdict(float)
    for item in due:
        queues[item.called] += item.calls * item.seconds / (concurrency or models[item.called].vendor.width)
    tail = sum(
        max((i.seconds for i in due if (i.stage == "generate") == first), default=0)
        for first in (True, False)
    )
    return math.ceil(max(queues.values(), default=0) + 1.5 * tail)
