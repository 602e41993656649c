"""The search: propose, measure, accept, stop. It has no memory of its own: the journal replays it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, get_args

from skillbench.commands.optimize.accept import Acceptance, Reason, keeps
from skillbench.commands.optimize.split import Split
from skillbench.core.arm import Arm
from skillbench.core.results import Results
from skillbench.core.skill import Skill
from skillbench.scorers.structured import Unreadable
from skillbench.stats.gate import confirming_runs
from skillbench.stats.lift import Lift, completeness, lift
from skillbench_providers.errors import ProviderError
from skillbench_providers.types import Frozen, JsonObject

Ending = Literal["target", "rounds", "no_ideas", "stopped"]
BARREN_ROUNDS = 3
FAULTS, VERDICTS = {"unreadable", "incomplete"}, set(get_args(Reason)) - {"incomplete"}
CANDIDATE, INCUMBENT = "candidate", "incumbent"


@dataclass(frozen=True)
class Candidate:
    skill: Skill
    hypothesis: str
    change: str
    edits: Sequence[JsonObject] = ()
    objection: str | None = None
    """Why it is not even measured."""


class Round(Frozen):
    """What became of one candidate."""

    iteration: int
    hypothesis: str
    change: str
    edits: tuple[JsonObject, ...] = ()
    decision: Literal["keep", "revert"]
    reason: str
    screening: Lift | None = None
    confirmation: Lift | None = None


class Measure(Protocol):
    async def __call__(
        self, arms: Sequence[Arm], runs: int, sample: str, only: Collection[str], /
    ) -> Results: ...


class Propose(Protocol):
    async def __call__(
        self, skill: Skill, seen: Results, rejected: Sequence[Round], number: int, /
    ) -> list[Candidate]: ...


@dataclass(frozen=True)
class Stop:
    rounds: int
    target: float
    streak: int


class _Interrupted(Exception):
    """Too much could not be measured, or money ran out."""


@dataclass
class Search:
    original: Skill
    split: Split
    runs: int
    propose: Propose
    measure: Measure
    accept: Acceptance
    stop: Stop
    record: Callable[[Round, Skill], None]

    rounds: list[Round] = field(default_factory=list)
    ending: Ending = "rounds"
    error: str | None = None
    can_go_on: bool = False
    """Some call is still to be made, which running again would do."""
    final: Results | None = None
    """The result against the original, on the held-out cases."""
    best: Skill = field(init=False)
    _failed_confirmations: int = 0

    async def run(self) -> None:
        self.best = self.original
        try:
            self.ending = await self._search()
            if self.best is not self.original:
                self.final = await self._duel(self.best, self.original, "final", self.split.held_out)
            elif (reasons := {each.reason for each in self.rounds}) & FAULTS and not reasons & VERDICTS:
                raise _Interrupted("No candidate could be read and measured. Try another --proposer.")
        except (_Interrupted, ProviderError) as error:
            self.ending, self.error = "stopped", str(error)
            self.can_go_on |= isinstance(error, ProviderError)

    async def _search(self) -> Ending:
        barren = 0
        for number in range(1, self.stop.rounds + 1):
            now = await self._measure([Arm(INCUMBENT, self.best)], self.runs, "", self.split.working)
            if (now.mean(INCUMBENT) or 0) >= self.stop.target and await self._holds_the_target(number):
                return "target"
            candidates = await self._candidates(now.only(self.split.seen), number)
            barren = 0 if candidates else barren + 1
            if barren == BARREN_ROUNDS:
                return "no_ideas"
            if candidates:
                await self._contest(candidates, number)
        return "rounds"

    async def _holds_the_target(self, number: int) -> bool:
        for hit in range(self.stop.streak):
            arms = [
                Arm(CANDIDATE, self.best),
                *([Arm(INCUMBENT, self.original)] * (self.best is not self.original)),
            ]
            again = await self._measure(arms, self.runs, f"streak {number}.{hit}", self.split.working)
            if (again.mean(CANDIDATE) or 0) < self.stop.target or lift(again).verdict == "hurts":
                return False
        return True

    async def _candidates(self, seen: Results, number: int) -> list[Candidate]:
        """Those that are worth measuring."""
        try:
            proposed = await self.propose(
                self.best, seen, [r for r in self.rounds if r.decision == "revert"], number
            )
        except Unreadable:
            proposed = [Candidate(self.best, "", "", objection="unreadable")]
        fit, tried = list[Candidate](), {each.change for each in self.rounds}
        for candidate in proposed:
            repeated = candidate.change in tried or candidate.skill.text == self.best.text
            if objection := candidate.objection or ("repeated" if repeated else None):
                self._note(number, candidate, objection)
            else:
                fit.append(candidate)
            tried.add(candidate.change)
        return fit

    async def _contest(self, candidates: Sequence[Candidate], number: int) -> None:
        entrants = {f"{CANDIDATE}-{place}": candidate for place, candidate in enumerate(candidates)}
        arms = [*(Arm(label, each.skill) for label, each in entrants.items()), Arm(INCUMBENT, self.best)]
        screening = await self._measure(arms, self.runs, "", self.split.working)
        leader = max(entrants, key=lambda label: self.accept.rank(screening, label))
        for label in (label for label in entrants if label != leader):
            self._note(number, entrants[label], "outranked", lift(screening, label))
        reason, confirmed = self.accept.screen(screening, leader), None
        if keeps(reason):
            # The leader was picked for its luck as much as for its merit, so only new draws count.
            confirmation = await self._duel(
                entrants[leader].skill, self.best, f"confirm {number}", self.split.working
            )
            reason, confirmed = (
                self.accept.confirm(confirmation, CANDIDATE, self._failed_confirmations),
                lift(confirmation),
            )
            self._failed_confirmations = 0 if keeps(reason) else self._failed_confirmations + 1
        self._note(number, entrants[leader], reason, lift(screening, leader), confirmed)
        if keeps(reason):
            self.best = entrants[leader].skill

    async def _duel(self, candidate: Skill, incumbent: Skill, sample: str, cases: Collection[str]) -> Results:
        arms = [Arm(CANDIDATE, candidate), Arm(INCUMBENT, incumbent)]
        return await self._measure(arms, confirming_runs(self.runs), f"{sample} {candidate.digest}", cases)

    async def _measure(self, arms: Sequence[Arm], runs: int, sample: str, cases: Collection[str]) -> Results:
        results = await self.measure(arms, runs, sample, cases)
        self.can_go_on |= results.can_go_on
        if results.metadata.stopped or completeness(results, results.baseline).too_many_missing:
            errors = (trial.error for trial in results.trials if trial.error)
            raise _Interrupted(
                results.metadata.stopped or f"Too many trials have no score: {next(errors, '')}"
            )
        return results

    def _note(
        self,
        number: int,
        candidate: Candidate,
        reason: str,
        screening: Lift | None = None,
        confirmation: Lift | None = None,
    ) -> None:
        self.rounds.append(
            Round(
                iteration=number,
                hypothesis=candidate.hypothesis,
                change=candidate.change,
                edits=tuple(candidate.edits),
                decision="keep" if keeps(reason) else "revert",
                reason=reason,
                screening=screening,
                confirmation=confirmation,
            )
        )
        self.record(self.rounds[-1], candidate.skill)
