"""The lift that is corrected by labels, and the intervals of a grader's accuracy."""

import random

import pytest

from benchmarks import graders
from skillbench.stats.accuracy import Confusion, kappa_range, rate_range
from skillbench.stats.correction import corrected_lift, labelling_order
from skillbench.stats.lift import lift
from tests.viewer.samples import ARMS, grade, results, trial


def mixed(flip=False):
    """Results with weights, a typed check and an assertion that does not count."""
    generator = random.Random(1)
    kinds = [{"weight": 3}, {}, {}, {"basis": "check"}, {"counted": False}]
    return results(
        [
            trial(
                case,
                arm,
                run,
                grades=tuple(
                    grade((generator.random() < 0.6) != flip, id=str(n), **kind)
                    for n, kind in enumerate(kinds)
                ),
            )
            for case in "abcde"
            for arm in ARMS
            for run in (1, 2, 3)
        ]
    )


def graders_own(measured, items):
    return {item: measured.grades(item.arm, item.case, item.assertion)[item.run - 1].passed for item in items}


def test_labels_that_confirm_the_grader_keep_the_lift_and_narrow_to_its_interval():
    measured = mixed()
    raw = lift(measured)
    order = labelling_order(measured)
    some, every = (corrected_lift(measured, graders_own(measured, items)) for items in (order[:30], order))
    assert some.estimate == raw.estimate
    assert some.low < raw.low < raw.high < some.high
    assert (every.low, every.high, every.labels) == (raw.low, raw.high, 90)


def test_the_order_does_not_depend_on_the_verdicts():
    assert labelling_order(mixed()) == labelling_order(mixed(flip=True))


def test_labels_count_only_up_to_a_gap():
    measured = mixed()
    order = labelling_order(measured)
    assert corrected_lift(measured, graders_own(measured, order[:25] + order[26:])).labels == 25
    assert corrected_lift(measured, graders_own(measured, order[:19] + order[20:])) is None


def test_the_corrected_interval_holds_the_truth_when_the_grader_flatters_one_arm():
    generator = random.Random(0)

    def summary(case):
        labels = [generator.random() < 0.4 for _ in range(6)]
        lenient = [label or generator.random() < 0.5 for label in labels]
        fair = [label != (generator.random() < 0.1) for label in labels]
        return graders.Summary(str(case), "", [], labels, {"lenient": lenient, "fair": fair})

    pools = graders.pools_by_case([summary(case) for case in range(12) for _ in range(8)])
    raw, *corrected = graders.coverage(pools, ("lenient", "fair"), 6, 3, repeats=150).values()
    assert raw[0] < 0.2
    assert all(held >= 0.93 and width < 0.6 for held, width in corrected)


def test_errors_that_come_together_in_one_answer_widen_the_interval():
    apart = rate_range([[outcome] for outcome in [True] * 80 + [False] * 20])
    together = rate_range([[True] * 10] * 8 + [[False] * 10] * 2)
    assert (apart.low, apart.high) == pytest.approx((0.711, 0.867), abs=1e-3)
    assert (together.low, together.high) == pytest.approx((0.490, 0.943), abs=1e-3)


def test_the_interval_of_kappa_matches_the_usual_formula_and_never_has_zero_width():
    usual = kappa_range(Confusion(400, 100, 100, 400), 1)
    assert (usual.low, usual.high) == pytest.approx((0.55, 0.65), abs=0.005)
    assert kappa_range(Confusion(5, 0, 0, 5), 1).low < 0.6
