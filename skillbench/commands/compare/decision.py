"""Which variant to keep. A winner needs a difference that is both large enough and more than noise."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations

from skillbench.core.results import Results
from skillbench.core.trial import Trial
from skillbench.stats.intervals import ALPHA
from skillbench.stats.lift import Measure, completeness, lift, pass_rate, rounded
from skillbench.stats.ratings import SPAN, rating
from skillbench.stats.triggers import TriggerSummary, summarise
from skillbench_providers.types import Frozen

MIN_PASS_RATE_GAP = 0.05
MIN_CASES = 10
MEASURES = 3
FAR_AHEAD = 0.25


class Gap(Frozen):
    """The first of a pair less the second, on one measure."""

    estimate: float
    low: float
    high: float
    winner: str | None
    incomplete: bool


class Pair(Frozen):
    first: str
    second: str
    pass_rate: Gap | None
    usefulness: Gap | None
    triggers: Gap | None

    @property
    def gaps(self) -> list[Gap]:
        return [gap for gap in (self.pass_rate, self.usefulness, self.triggers) if gap]

    @property
    def winners(self) -> set[str]:
        """Both, when the measures disagree."""
        return {gap.winner for gap in self.gaps if gap.winner}

    @property
    def winner(self) -> str | None:
        return min(self.winners) if len(self.winners) == 1 else None


class Standing(Frozen):
    """The variants on some of the cases."""

    cases: int
    pass_rates: dict[str, float | None]
    usefulness: dict[str, float | None]
    pairs: tuple[Pair, ...]
    wins: dict[str, int]
    leader: str | None

    def trade_off(self, *arms: str) -> bool:
        """Whether two of them are each clearly ahead of the other on some measure."""
        return any(len(pair.winners & set(arms)) == 2 for pair in self.pairs)


class Decision(Frozen):
    overall: Standing
    categories: dict[str, Standing]
    triggers: dict[str, TriggerSummary]
    winner: str | None
    keep: tuple[str, ...]
    preliminary: bool
    complete: bool


def decide(results: Results, probes: Results | None = None) -> Decision:
    overall = _standing(results, ALPHA, probes)
    triggers = {arm: summarise(probes, arm) for arm in results.arms} if probes else {}
    names = dict.fromkeys(case.category for case in results.cases if case.category)
    categories = {
        name: _standing(
            results.only({c.eval_name for c in results.cases if c.category == name}), ALPHA / len(names)
        )
        for name in names
        if len(names) > 1
    }
    gaps = [gap for pair in overall.pairs for gap in pair.gaps]
    lost = results.metadata.stopped or any(
        completeness(results, arm).too_many_missing for arm in results.arms
    )
    complete = bool(gaps) and not lost and not any(gap.incomplete for gap in gaps)
    complete &= all(summary.complete for summary in triggers.values())
    specialists = [arm for arm in results.arms if any(each.leader == arm for each in categories.values())]
    sizes = {arm.label: arm.skill_tokens or 0 for arm in results.metadata.arms}
    front = [arm for arm, wins in overall.wins.items() if wins == max(overall.wins.values())]
    smallest = min(front, key=sizes.__getitem__)
    # Too little data is no reason to drop a variant that is far ahead.
    rates = {arm: overall.pass_rates[arm] or 0 for arm in front}
    keep = [
        arm
        for arm in front
        if arm == smallest or rates[arm] - rates[smallest] >= FAR_AHEAD or overall.trade_off(arm, smallest)
    ]
    keep = results.arms if not complete else specialists if len(specialists) > 1 else keep
    return Decision(
        overall=overall,
        categories=categories,
        triggers=triggers,
        winner=overall.leader if len(keep) == 1 else None,
        keep=tuple(keep),
        preliminary=len(results.cases) < MIN_CASES,
        complete=complete,
    )


def leader(winners: Iterable[str | None]) -> str | None:
    """The one with the most wins, if there is just one."""
    ranked = Counter(filter(None, winners)).most_common(2)
    return ranked[0][0] if ranked and (len(ranked) == 1 or ranked[0][1] > ranked[1][1]) else None


def _standing(results: Results, alpha: float, probes: Results | None = None) -> Standing:
    couples, rubric = list(combinations(results.arms, 2)), results.metadata.rubric
    # Each pair and each measure is one more chance of a false alarm, so they share the 5%.
    alpha *= results.metadata.alpha / ALPHA / len(couples) / MEASURES
    least_usefulness = rubric.clear_gain if rubric else SPAN
    pairs = [
        Pair(
            first=couple[0],
            second=couple[1],
            pass_rate=_gap(results, couple, pass_rate, alpha, 1, MIN_PASS_RATE_GAP + 1e-6),
            usefulness=_gap(results, couple, rating, alpha, SPAN, least_usefulness),
            triggers=_gap(probes, couple, pass_rate, alpha, 1, MIN_PASS_RATE_GAP + 1e-6) if probes else None,
        )
        for couple in couples
    ]
    winners = [pair.winner for pair in pairs]
    return Standing(
        cases=len(results.cases),
        pass_rates={arm: results.mean(arm) for arm in results.arms},
        usefulness={arm: results.mean(arm, _usefulness) for arm in results.arms},
        pairs=tuple(pairs),
        wins={arm: winners.count(arm) for arm in results.arms},
        leader=leader(winners),
    )


def _gap(
    results: Results, couple: Sequence[str], measure: Measure, alpha: float, scale: int, least: float
) -> Gap | None:
    found = lift(results, couple[0], couple[1], measure=measure, alpha=alpha)
    if found.estimate is None or found.low is None or found.high is None:
        return None
    estimate = round(found.estimate * scale, 5)
    ahead = {"helps": couple[0], "hurts": couple[1]}.get(found.verdict)
    return Gap(
        estimate=estimate,
        low=rounded(found.low * scale),
        high=rounded(found.high * scale),
        winner=ahead if abs(estimate) >= least else None,
        incomplete=found.verdict == "incomplete",
    )


def _usefulness(trial: Trial) -> float | None:
    return trial.rating.mean if trial.rating else None
