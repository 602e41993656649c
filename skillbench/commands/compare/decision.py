"""Decides which variant to keep. A winner needs a lead that is both large enough and more than noise."""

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
"""Variants are compared on pass rate, on usefulness and on triggers."""
FAR_AHEAD = 0.25
"""A variant with this lead in pass rate is kept even if the lead may be noise."""


class Gap(Frozen):
    """The difference between two variants on one measure: the first's score minus the second's."""

    estimate: float
    low: float
    high: float
    winner: str | None
    incomplete: bool


class Pair(Frozen):
    """Two variants, and the difference between them on each measure."""

    first: str
    second: str
    pass_rate: Gap | None
    usefulness: Gap | None
    triggers: Gap | None

    @property
    def gaps(self) -> list[Gap]:
        """The differences on the measures that were taken."""
        return [gap for gap in (self.pass_rate, self.usefulness, self.triggers) if gap]

    @property
    def winners(self) -> set[str]:
        """The variants that are clearly ahead on some measure. It holds both if the measures disagree."""
        return {gap.winner for gap in self.gaps if gap.winner}

    @property
    def winner(self) -> str | None:
        """The variant that is clearly ahead on some measure and behind on none, if there is one."""
        return min(self.winners) if len(self.winners) == 1 else None


class Standing(Frozen):
    """How the variants compare on one set of cases: all of them, or one category."""

    cases: int
    pass_rates: dict[str, float | None]
    usefulness: dict[str, float | None]
    pairs: tuple[Pair, ...]
    wins: dict[str, int]
    leader: str | None

    def trade_off(self, *arms: str) -> bool:
        """Whether two of these variants are each clearly ahead of the other on some measure."""
        return any(len(pair.winners & set(arms)) == 2 for pair in self.pairs)


class Decision(Frozen):
    """The variants to keep, and the figures behind that choice."""

    overall: Standing
    categories: dict[str, Standing]
    triggers: dict[str, TriggerSummary]
    winner: str | None
    keep: tuple[str, ...]
    preliminary: bool
    complete: bool


def decide(results: Results, probes: Results | None = None) -> Decision:
    """Decide which variants to keep, from their trials and, if there are any, their trigger probes."""
    overall = _standing(results, ALPHA, probes)
    categories = _by_category(results)
    triggers = {arm: summarise(probes, arm) for arm in results.arms} if probes else {}
    complete = _is_complete(results, overall) and all(summary.complete for summary in triggers.values())
    keep = _variants_to_keep(results, overall, categories) if complete else results.arms
    return Decision(
        overall=overall,
        categories=categories,
        triggers=triggers,
        winner=overall.leader if len(keep) == 1 else None,
        keep=tuple(keep),
        preliminary=len(results.cases) < MIN_CASES,
        complete=complete,
    )


def _by_category(results: Results) -> dict[str, Standing]:
    """Return the standing in each category of case, if there are at least two categories."""
    cases: dict[str, set[str]] = {}
    for case in results.cases:
        if case.category:
            cases.setdefault(case.category, set()).add(case.eval_name)
    if len(cases) < 2:
        return {}
    return {name: _standing(results.only(members), ALPHA / len(cases)) for name, members in cases.items()}


def _is_complete(results: Results, overall: Standing) -> bool:
    """Whether enough trials have scores for the variants to be compared."""
    if results.metadata.stopped or any(completeness(results, arm).too_many_missing for arm in results.arms):
        return False
    gaps = [gap for pair in overall.pairs for gap in pair.gaps]
    return bool(gaps) and not any(gap.incomplete for gap in gaps)


def _variants_to_keep(results: Results, overall: Standing, categories: dict[str, Standing]) -> list[str]:
    """Keep the leaders of the categories if they differ, and otherwise the smallest front-runner.

    Another front-runner is kept too if it is far ahead of that one, or if each wins on some measure.
    """
    category_leaders = {each.leader for each in categories.values()}
    specialists = [arm for arm in results.arms if arm in category_leaders]
    if len(specialists) > 1:
        return specialists
    most_wins = max(overall.wins.values())
    front_runners = [arm for arm, wins in overall.wins.items() if wins == most_wins]
    sizes = {arm.label: arm.skill_tokens or 0 for arm in results.metadata.arms}
    smallest = min(front_runners, key=sizes.__getitem__)
    rates = {arm: overall.pass_rates[arm] or 0 for arm in front_runners}
    return [
        arm
        for arm in front_runners
        if arm == smallest or rates[arm] - rates[smallest] >= FAR_AHEAD or overall.trade_off(arm, smallest)
    ]


def leader(winners: Iterable[str | None]) -> str | None:
    """Return the variant with the most wins, or None if there is a tie or no win."""
    ranked = Counter(filter(None, winners)).most_common(2)
    is_tied = len(ranked) == 2 and ranked[0][1] == ranked[1][1]
    return ranked[0][0] if ranked and not is_tied else None


def _standing(results: Results, alpha: float, probes: Results | None = None) -> Standing:
    """Compare every pair of variants on each measure, and count the wins."""
    arm_pairs = list(combinations(results.arms, 2))
    rubric = results.metadata.rubric
    # Each pair and each measure is one more chance of a false alarm, so they share the 5%.
    alpha *= results.metadata.alpha / ALPHA / len(arm_pairs) / MEASURES
    min_pass_rate = MIN_PASS_RATE_GAP + 1e-6  # A gap of exactly the minimum is not enough.
    min_usefulness = rubric.clear_gain if rubric else SPAN
    pairs = [
        Pair(
            first=arms[0],
            second=arms[1],
            pass_rate=_gap(results, arms, pass_rate, alpha, 1, min_pass_rate),
            usefulness=_gap(results, arms, rating, alpha, SPAN, min_usefulness),
            triggers=_gap(probes, arms, pass_rate, alpha, 1, min_pass_rate) if probes else None,
        )
        for arms in arm_pairs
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
    results: Results, arms: Sequence[str], measure: Measure, alpha: float, scale: int, minimum: float
) -> Gap | None:
    """Compare two arms on a measure. `scale` converts a lift to the measure's own units."""
    measured = lift(results, arms[0], arms[1], measure=measure, alpha=alpha)
    if measured.estimate is None or measured.low is None or measured.high is None:
        return None
    estimate = round(measured.estimate * scale, 5)
    ahead = {"helps": arms[0], "hurts": arms[1]}.get(measured.verdict)
    return Gap(
        estimate=estimate,
        low=rounded(measured.low * scale),
        high=rounded(measured.high * scale),
        winner=ahead if abs(estimate) >= minimum else None,
        incomplete=measured.verdict == "incomplete",
    )


def _usefulness(trial: Trial) -> float | None:
    return trial.rating.mean if trial.rating else None
