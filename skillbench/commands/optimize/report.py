"""The report of `optimize`."""

from pathlib import Path

from skillbench.commands.optimize.loop import CANDIDATE, INCUMBENT, Round, Search
from skillbench.locales import Locale
from skillbench.reports.blocks import Diff, Section, Strong, Table
from skillbench.stats.lift import Lift


def of_round(outcome: Round, locale: Locale) -> Section:
    """Return the section on one candidate: the decision, the change and the figures."""
    title = locale(
        f"search.{outcome.decision}", number=outcome.iteration, reason=locale(f"reasons.{outcome.reason}")
    )
    stages = {"screening": outcome.screening, "confirmation": outcome.confirmation}
    figures = [
        f"{locale(f'search.{stage}')}: {_figure(gain, locale)}" for stage, gain in stages.items() if gain
    ]
    return Section(
        title, [outcome.hypothesis, Diff(outcome.change) if outcome.edits else outcome.change, *figures]
    )


def of_search(
    search: Search, gain: Lift | None, change: str, result: Path, delivery: str, locale: Locale
) -> list[Section]:
    """Return the sections on a whole search. `delivery` says whether its result was applied, or why not."""
    split = search.split
    headline = _headline(search, gain, change, locale)
    evidence = ""
    if search.final and gain and gain.verdict != "incomplete":
        before = locale.percent(search.final.mean(INCUMBENT))
        after = locale.percent(search.final.mean(CANDIDATE))
        key = "search.held_out" if split.is_disjoint else "search.fresh"
        evidence = locale(key, before=before, after=after, gain=_figure(gain, locale))
    sizes = {"seen": len(split.seen), "choosing": len(split.choosing), "held_out": len(split.held_out)}
    rows = [
        [
            str(each.iteration),
            each.hypothesis,
            _figure(each.screening, locale),
            _figure(each.confirmation, locale),
            locale(f"reasons.{each.reason}"),
        ]
        for each in search.rounds
    ]
    header = [
        "",
        *(locale(f"search.{key}") for key in ("hypothesis", "screening", "confirmation", "outcome")),
    ]
    return [
        Section(
            locale("search.title", skill=search.original.name),
            [
                headline,
                evidence,
                locale(f"search.ended_{search.ending}", error=search.error),
                locale("search.split" if split.is_disjoint else "search.unsplit", **sizes),
                Diff(change),
                locale(f"search.{delivery}", path=result) if change else "",
            ],
        ),
        Section(locale("search.rounds"), [Table(header, rows, (2, 3)) or locale("report.none")]),
    ]


def _headline(search: Search, gain: Lift | None, change: str, locale: Locale) -> Strong:
    """Return the sentence that says how the search turned out."""
    if search.error:
        return Strong(locale("search.stopped" if search.can_go_on else "search.broken"), "bad")
    if gain and gain.verdict == "incomplete":
        return Strong(locale("headline.incomplete"), "bad")
    if change and gain and gain.verdict == "helps":
        return Strong(locale("search.improved"), "good")
    if search.ending == "no_ideas" and not any(each.screening for each in search.rounds):
        return Strong(locale("search.nothing_tried"), "open")
    return Strong(locale("search.unconfirmed" if change else "search.unchanged"), "open")


def _figure(gain: Lift | None, locale: Locale) -> str:
    return f"{locale.points(gain.estimate)} ({locale.bounds(gain)})" if gain else ""
