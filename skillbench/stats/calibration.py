"""Scores graders and judges against labels."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

from skillbench.core.results import GraderFault, Results
from skillbench.core.transcript import Timing
from skillbench.stats.accuracy import Confusion, Range, design_effect, kappa_range, rate_range
from skillbench.stats.agreement import VerdictKey, Verdicts, fault_of, model_verdicts, verdicts_of
from skillbench.stats.lift import MAX_MISSING, Lift, rounded
from skillbench_providers.pricing import total
from skillbench_providers.types import Frozen

GOOD_KAPPA = 0.6
"""By convention, agreement from here up is called substantial."""
MIN_KAPPA_BOUND = 0.4
"""A good grader's interval must lie above this, so that a few lucky labels recommend nothing."""

Labels = Mapping[VerdictKey, bool]
"""Whether each labelled assertion truly passes."""


class ModelScore(Frozen):
    """How one model fared on some labels. Unless it is complete, it has no figures."""

    model: str
    graded: int
    ungraded: int
    error: str | None
    """Why some labels have no verdict."""
    complete: bool
    accuracy: float | None = None
    intervals: dict[str, Range | None] = {}
    """The 95% interval of each figure, by the figure's name."""
    usd_per_1000: float | None = None
    """The list price of 1,000 verdicts, or of 1,000 pairs in both orders."""


class GraderScore(ModelScore):
    """How a grader's verdicts compare with the labels."""

    false_pass: float | None = None
    """The share of the true fails that it passed."""
    false_fail: float | None = None
    """The share of the true passes that it failed."""
    kappa: float | None = None
    fault: GraderFault | None = None
    """What the controls found against it."""
    lifts: dict[str, Lift] = {}
    """The lift that it finds in a workspace, by the model under test."""

    @property
    def is_good(self) -> bool:
        bounds = self.intervals.get("kappa")
        if self.fault or self.kappa is None or bounds is None:
            return False
        return self.kappa >= GOOD_KAPPA and bounds.low >= MIN_KAPPA_BOUND


class JudgeScore(ModelScore):
    """How an A/B judge's choices compare with the labels."""

    wrong_winner: float | None = None
    """The share of pairs in which it chose an answer that is not the better one."""
    order_decided: float | None = None
    """The share of pairs whose winner changed with the order, which counts as a tie."""


class Disagreement(Frozen):
    """A label that some graders contradict."""

    place: str
    assertion: str
    passed: bool
    """What the label says."""
    evidence: dict[str, str]
    """What each of those graders rested its verdict on."""


class Split(Frozen):
    """An assertion on which the graders differ among themselves."""

    assertion: str
    split: int
    """On how many answers they differ."""
    answers: int


def score_grader(model: str, labels: Labels, graded: Sequence[Results], error: str) -> GraderScore:
    """Compare a grader's verdicts with the labels. `error` says why it lacks some, if it does."""
    verdicts = verdicts_of(graded)
    passed = {key: verdicts[key].passed for key in labels if key in verdicts}
    score = GraderScore(
        model=model,
        graded=len(passed),
        ungraded=len(labels) - len(passed),
        error=error or None,
        complete=is_enough(len(passed), len(labels)),
        fault=fault_of(graded),
    )
    if not score.complete:
        return score

    table = Confusion.of((labels[key], passed[key]) for key in passed)
    right = _by_answer({key: passed[key] == labels[key] for key in passed})
    trials = [trial for results in graded for trial in results.trials if model_verdicts(trial)]
    figures = {
        "accuracy": table.accuracy,
        "false_pass": table.false_pass,
        "false_fail": table.false_fail,
        "kappa": table.kappa,
        "intervals": {
            "accuracy": rate_range(right),
            "false_pass": rate_range(_by_answer({key: passed[key] for key in passed if not labels[key]})),
            "false_fail": rate_range(_by_answer({key: not passed[key] for key in passed if labels[key]})),
            "kappa": kappa_range(table, design_effect(right)),
        },
        "usd_per_1000": _usd_per_1000((trial.grader_timing for trial in trials), len(verdicts)),
    }
    return score.model_copy(update=figures)


def score_judge(model: str, winners: Mapping[str, str | None], judged: Results, error: str) -> JudgeScore:
    """Compare a judge's choices with the better arm of each case, which is None for a tie."""
    pairs = [comparison for comparison in judged.comparisons if comparison.orders]
    score = JudgeScore(
        model=model,
        graded=len(pairs),
        ungraded=len(winners) - len(pairs),
        error=error or None,
        complete=is_enough(len(pairs), len(winners)),
    )
    if not score.complete:
        return score

    outcomes = {
        "accuracy": [pair.winner == winners[pair.case] for pair in pairs],
        "wrong_winner": [pair.winner not in (None, winners[pair.case]) for pair in pairs],
        "order_decided": [pair.order_decided for pair in pairs],
    }
    figures = {
        **{name: rounded(sum(each) / len(pairs)) for name, each in outcomes.items()},
        "intervals": {name: rate_range([[one] for one in each]) for name, each in outcomes.items()},
        "usd_per_1000": _usd_per_1000((pair.timing for pair in pairs), len(pairs)),
    }
    return score.model_copy(update=figures)


def cheapest_good(scores: Iterable[GraderScore]) -> str | None:
    """Name the cheapest grader that is shown to be good. One whose price is unknown comes last."""
    good = [score for score in scores if score.is_good]
    good.sort(key=lambda score: (score.usd_per_1000 is None, score.usd_per_1000, -(score.kappa or 0)))
    return good[0].model if good else None


def disagreements(
    labels: Labels, places: Mapping[VerdictKey, str], by_grader: Mapping[str, Verdicts]
) -> list[Disagreement]:
    """List the contradicted labels, the worst first: those that most graders miss, then false passes."""
    found = []
    for key, label in labels.items():
        wrong = {
            name: each[key] for name, each in by_grader.items() if key in each and each[key].passed != label
        }
        if wrong:
            text = next(iter(wrong.values())).text
            evidence = {name: grade.evidence for name, grade in wrong.items()}
            found.append(Disagreement(place=places[key], assertion=text, passed=label, evidence=evidence))
    return sorted(found, key=lambda each: (-len(each.evidence), each.passed))


def splits(gradings: Sequence[Verdicts]) -> list[Split]:
    """List the assertions on which graders differ, labelled or not, with the most disputed first."""
    answers: Counter[str] = Counter()
    split: Counter[str] = Counter()
    for key, grade in gradings[0].items() if gradings else ():
        if all(key in each for each in gradings):
            answers[grade.text] += 1
            split[grade.text] += len({each[key].passed for each in gradings}) > 1
    return [
        Split(assertion=text, split=count, answers=answers[text])
        for text, count in split.most_common()
        if count
    ]


def verdict_survives(by_grader: Sequence[Mapping[str, Lift]]) -> bool | None:
    """Tell whether all graders give each model the same verdict. Return None if that cannot be told."""
    if len(by_grader) < 2:
        return None
    verdicts = [{lifts[model].verdict for lifts in by_grader} for model in by_grader[0]]
    if any(len(each - {"incomplete"}) > 1 for each in verdicts):
        return False
    return None if any("incomplete" in each for each in verdicts) else True


def is_enough(graded: int, asked: int) -> bool:
    """Tell whether so little went ungraded that the rest can stand for the whole."""
    return graded > 0 and asked - graded <= MAX_MISSING * asked


def _by_answer(outcomes: Mapping[VerdictKey, bool]) -> list[list[bool]]:
    groups: defaultdict[Hashable, list[bool]] = defaultdict(list)
    for key, outcome in outcomes.items():
        groups[key.answer].append(outcome)
    return list(groups.values())


def _usd_per_1000(timings: Iterable[Timing | None], count: int) -> float | None:
    usd = total(timing.estimated_cost_usd if timing else None for timing in timings)
    return None if usd is None else rounded(1000 * usd / count)
