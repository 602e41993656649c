"""The search loop: propose, measure, accept, stop.

It saves no state in order to resume. When it is run again, the journal answers the calls that it has made.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, get_args

from skillbench.commands.optimize.accept import Acceptance, Reason, is_kept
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
MAX_EMPTY_ROUNDS = 3
"""The search ends after this many rounds in a row with nothing to measure."""
FAILURE_REASONS = {"unreadable", "incomplete"}
MEASURED_REASONS = set(get_args(Reason)) - {"incomplete"}
CANDIDATE = "candidate"
INCUMBENT = "incumbent"


@dataclass(frozen=True)
class Candidate:
    """A proposed version of the skill, with the idea behind it."""

    skill: Skill
    hypothesis: str
    change: str
    edits: Sequence[JsonObject] = ()
    objection: str | None = None
    """The reason to reject it without measuring it, if there is one."""


class Round(Frozen):
    """The decision on one candidate. `iteration` is the number of its round."""

    iteration: int
    hypothesis: str
    change: str
    edits: tuple[JsonObject, ...] = ()
    decision: Literal["keep", "revert"]
    reason: str
    screening: Lift | None = None
    confirmation: Lift | None = None


class Measure(Protocol):
    """Runs some arms on the cases in `only`. Each new `sample` name gets new answers."""

    async def __call__(
        self, arms: Sequence[Arm], runs: int, sample: str, only: Collection[str], /
    ) -> Results: ...


class Propose(Protocol):
    """Suggests candidates for one round, given the skill's results and what was rejected before."""

    async def __call__(
        self, skill: Skill, seen: Results, rejected: Sequence[Round], number: int, /
    ) -> list[Candidate]: ...


@dataclass(frozen=True)
class Stop:
    """When to stop: after `rounds` rounds, or once the score holds at `target` for `streak` samples."""

    rounds: int
    target: float
    streak: int


class _SearchStopped(Exception):
    """The search cannot go on, since too many trials failed or the cap on cost was reached."""


@dataclass
class Search:
    """One search for a better skill. `run` fills in the fields from `rounds` onwards."""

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
    """Whether some calls were not made, which running the command again would make."""
    final: Results | None = None
    """The best skill's results against the original's, on the held-out cases."""
    best: Skill = field(init=False)
    _failed_confirmations: int = 0

    async def run(self) -> None:
        """Search, and then measure the best skill against the original on the held-out cases."""
        self.best = self.original
        try:
            self.ending = await self._search()
            if self.best is not self.original:
                self.final = await self._remeasure(self.best, self.original, "final", self.split.held_out)
            elif self._has_only_failed():
                raise _SearchStopped("No candidate could be read and measured. Try another --proposer.")
        except (_SearchStopped, ProviderError) as error:
            self.ending = "stopped"
            self.error = str(error)
            self.can_go_on |= isinstance(error, ProviderError)

    def _has_only_failed(self) -> bool:
        """Whether some candidate could not be read or measured, and none was measured."""
        reasons = {each.reason for each in self.rounds}
        return bool(reasons & FAILURE_REASONS) and not reasons & MEASURED_REASONS

    async def _search(self) -> Ending:
        empty_rounds = 0
        for number in range(1, self.stop.rounds + 1):
            current = await self._measure([Arm(INCUMBENT, self.best)], self.runs, "", self.split.searched)
            if (current.mean(INCUMBENT) or 0) >= self.stop.target and await self._holds_the_target(number):
                return "target"
            candidates = await self._candidates(current.only(self.split.seen), number)
            empty_rounds = 0 if candidates else empty_rounds + 1
            if empty_rounds == MAX_EMPTY_ROUNDS:
                return "no_ideas"
            if candidates:
                await self._try_candidates(candidates, number)
        return "rounds"

    async def _holds_the_target(self, number: int) -> bool:
        """Whether the best skill reaches the target on several new samples in a row."""
        arms = [Arm(CANDIDATE, self.best)]
        if self.best is not self.original:
            arms.append(Arm(INCUMBENT, self.original))
        for hit in range(self.stop.streak):
            again = await self._measure(arms, self.runs, f"streak {number}.{hit}", self.split.searched)
            if (again.mean(CANDIDATE) or 0) < self.stop.target or lift(again).verdict == "hurts":
                return False
        return True

    async def _candidates(self, seen: Results, number: int) -> list[Candidate]:
        """Ask for candidates, record those that are rejected unmeasured, and return the rest."""
        rejected = [each for each in self.rounds if each.decision == "revert"]
        try:
            proposed = await self.propose(self.best, seen, rejected, number)
        except Unreadable:
            proposed = [Candidate(self.best, "", "", objection="unreadable")]
        usable = []
        tried = {each.change for each in self.rounds}
        for candidate in proposed:
            repeated = candidate.change in tried or candidate.skill.digest == self.best.digest
            if objection := candidate.objection or ("repeated" if repeated else None):
                self._record_round(number, candidate, objection)
            else:
                usable.append(candidate)
            tried.add(candidate.change)
        return usable

    async def _try_candidates(self, candidates: Sequence[Candidate], number: int) -> None:
        """Screen the candidates, and keep the leader if its gain is confirmed."""
        by_label = {f"{CANDIDATE}-{place}": candidate for place, candidate in enumerate(candidates)}
        arms = [*(Arm(label, each.skill) for label, each in by_label.items()), Arm(INCUMBENT, self.best)]
        screening = await self._measure(arms, self.runs, "", self.split.searched)
        leader = max(by_label, key=lambda label: self.accept.rank(screening, label))
        for label in by_label:
            if label != leader:
                self._record_round(number, by_label[label], "outranked", lift(screening, label))
        reason = self.accept.screen(screening, leader)
        confirmed = None
        if is_kept(reason):
            # The leader may have won by luck, so the confirmation uses only new answers.
            confirmation = await self._remeasure(
                by_label[leader].skill, self.best, f"confirm {number}", self.split.searched
            )
            reason = self.accept.confirm(confirmation, CANDIDATE, self._failed_confirmations)
            confirmed = lift(confirmation)
            self._failed_confirmations = 0 if is_kept(reason) else self._failed_confirmations + 1
        self._record_round(number, by_label[leader], reason, lift(screening, leader), confirmed)
        if is_kept(reason):
            self.best = by_label[leader].skill

    async def _remeasure(
        self, candidate: Skill, incumbent: Skill, sample: str, cases: Collection[str]
    ) -> Results:
        """Measure two versions of the skill against each other, on new answers."""
        arms = [Arm(CANDIDATE, candidate), Arm(INCUMBENT, incumbent)]
        return await self._measure(arms, confirming_runs(self.runs), f"{sample} {candidate.digest}", cases)

    async def _measure(self, arms: Sequence[Arm], runs: int, sample: str, cases: Collection[str]) -> Results:
        results = await self.measure(arms, runs, sample, cases)
        self.can_go_on |= results.can_go_on
        if results.metadata.stopped or completeness(results, results.baseline).too_many_missing:
            errors = (trial.error for trial in results.trials if trial.error)
            raise _SearchStopped(
                results.metadata.stopped or f"Too many trials have no score: {next(errors, '')}"
            )
        return results

    def _record_round(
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
                decision="keep" if is_kept(reason) else "revert",
                reason=reason,
                screening=screening,
                confirmation=confirmation,
            )
        )
        self.record(self.rounds[-1], candidate.skill)
