"""The sections that `calibrate` prints."""

from collections.abc import Mapping, Sequence
from textwrap import shorten

from skillbench.locales import UNKNOWN, Locale
from skillbench.reports.blocks import Block, Section, Strong, Table
from skillbench.reports.tables import columns
from skillbench.stats.calibration import (
    GOOD_KAPPA,
    MIN_KAPPA_BOUND,
    Disagreement,
    GraderScore,
    JudgeScore,
    ModelScore,
    Split,
    cheapest_good,
)
from skillbench.stats.lift import Lift

MAX_ROWS = 10
MAX_EVIDENCE_CHARACTERS = 200


def graders(scores: Sequence[GraderScore], labels: int, hand_picked: int, locale: Locale) -> Section:
    """Return the graders' figures, and which of them to use."""
    table = _figures(scores, ("accuracy", "false_pass", "false_fail", "kappa"), locale)
    return Section(
        locale("calibrate.title", count=labels),
        [
            Strong(_finding(scores, locale)),
            table,
            locale("calibrate.legend") if table else "",
            locale("calibrate.hand_picked", count=hand_picked) if hand_picked else "",
            *_failures(scores, locale),
            *(locale(f"notes.{score.fault}", grader=score.model) for score in scores if score.fault),
        ],
    )


def judges(scores: Sequence[JudgeScore], pairs: int, locale: Locale) -> Section:
    """Return the figures of the A/B judges."""
    table = _figures(scores, ("accuracy", "wrong_winner", "order_decided"), locale)
    blocks: list[Block] = (
        [table, locale("calibrate.judges_legend")] if table else [Strong(locale("regrade.incomplete"))]
    )
    return Section(locale("calibrate.judges_title", count=pairs), [*blocks, *_failures(scores, locale)])


def lifts(
    by_grader: Mapping[str, Mapping[str, Lift]], survives: bool | None, locale: Locale
) -> list[Section]:
    """Return the lift that each grader finds, if there are several graders."""
    if len(by_grader) < 2:
        return []
    rows = [
        [model, grader, *_lift_cells(lift, locale)]
        for grader, by_model in by_grader.items()
        for model, lift in by_model.items()
    ]
    table = Table(columns(locale, "model", "grader", "lift", "interval", "verdict"), rows, (2, 3))
    finding = {True: "survives", False: "changes", None: "unknown"}[survives]
    return [Section(locale("calibrate.lifts"), [Strong(locale(f"calibrate.{finding}")), table])]


def disagreements(found: Sequence[Disagreement], locale: Locale) -> list[Section]:
    """Return the worst of the labels that graders contradict."""
    header = [
        locale("calibrate.where"),
        locale("columns.assertion"),
        locale("calibrate.label"),
        locale("calibrate.evidence"),
    ]
    rows = [
        [
            each.place,
            each.assertion,
            locale("calibrate.passes" if each.passed else "calibrate.fails"),
            "; ".join(
                f"{name}: {shorten(text, MAX_EVIDENCE_CHARACTERS, placeholder='…')}"
                for name, text in each.evidence.items()
            ),
        ]
        for each in found
    ]
    return _first_rows(locale("calibrate.disagreements"), header, rows, locale)


def splits(found: Sequence[Split], locale: Locale) -> list[Section]:
    """Return the assertions on which graders differ most."""
    header = [locale("columns.assertion"), locale("calibrate.split")]
    rows = [
        [each.assertion, locale("calibrate.share", part=each.split, whole=each.answers)] for each in found
    ]
    return _first_rows(locale("calibrate.splits"), header, rows, locale)


def _finding(scores: Sequence[GraderScore], locale: Locale) -> str:
    if grader := cheapest_good(scores):
        return locale("calibrate.cheapest" if len(scores) > 1 else "calibrate.good", grader=grader)
    if not any(score.complete for score in scores):
        return locale("regrade.incomplete")
    return locale(
        "calibrate.none_good", kappa=locale.number(GOOD_KAPPA), bound=locale.number(MIN_KAPPA_BOUND)
    )


def _figures(scores: Sequence[ModelScore], names: Sequence[str], locale: Locale) -> Table:
    header = [
        locale("columns.model"),
        *(locale(f"calibrate.{name}") for name in names),
        locale("calibrate.cost"),
    ]
    rows = [
        [score.model, *(_figure(score, name, locale) for name in names), locale.usd(score.usd_per_1000)]
        for score in scores
        if score.complete
    ]
    return Table(header, rows, range(1, len(header)))


def _figure(score: ModelScore, name: str, locale: Locale) -> str:
    def written(value: float | None) -> str:
        return locale.number(value, "z.2f") if name == "kappa" else locale.percent(value)

    figure = written(getattr(score, name))
    if not (bounds := score.intervals[name]):
        return figure
    return f"{figure} ({locale('figures.bounds', low=written(bounds.low), high=written(bounds.high))})"


def _failures(scores: Sequence[ModelScore], locale: Locale) -> list[str]:
    return [
        locale("regrade.ungraded", grader=score.model, count=score.ungraded, error=score.error)
        if score.ungraded
        else f"{score.model}: {score.error}"
        for score in scores
        if score.error
    ]


def _lift_cells(lift: Lift, locale: Locale) -> list[str]:
    figures = (
        [UNKNOWN] * 2 if lift.verdict == "incomplete" else [locale.points(lift.estimate), locale.bounds(lift)]
    )
    return [*figures, locale(f"verdicts.{lift.verdict}")]


def _first_rows(
    title: str, header: Sequence[str], rows: Sequence[Sequence[str]], locale: Locale
) -> list[Section]:
    if not rows:
        return []
    more = locale("regrade.more", count=len(rows) - MAX_ROWS) if len(rows) > MAX_ROWS else ""
    return [Section(title, [Table(header, rows[:MAX_ROWS]), more])]
