"""A search, for people."""

from pathlib import Path

from skillbench.commands.optimize.loop import CANDIDATE, INCUMBENT, Round, Search
from skillbench.locales import Locale
from skillbench.reports.blocks import Diff, Section, Strong, Table
from skillbench.stats.lift import Lift


def of_round(outcome: Round, locale: Locale) -> Section:
    title = locale(
        f"search.{outcome.decision}", number=outcome.iteration, reason=locale(f"reasons.{outcome.reason}")
    )
    stages = {"screening": outcome.screening, "confirmation": outcome.confirmation}
    figures = [
        f"{locale(f'search.{stage}')}: {_figure(found, locale)}" for stage, found in stages.items() if found
    ]
    return Section(
        title, [outcome.hypothesis, Diff(outcome.change) if outcome.edits else outcome.change, *figures]
    )


def of_search(
    search: Search, gain: Lift | None, change: str, result: Path, fate: str, locale: Locale
) -> list[Section]:
    split = search.split
    headline, evidence = _headline(search, gain, change, locale), ""
    if search.final and gain and gain.verdict != "incomplete":
        before, after = (locale.percent(search.final.mean(arm)) for arm in (INCUMBENT, CANDIDATE))
        key = "search.held_out" if split.is_real else "search.fresh"
        evidence = locale(key, before=before, after=after, gain=_figure(gain, locale))
    sizes = {"seen": len(split.seen), "choosing": len(split.choosing), "held_out": len(split.held_out)}
    rows = [
        [
            str(r.iteration),
            r.hypothesis,
            _figure(r.screening, locale),
            _figure(r.confirmation, locale),
            locale(f"reasons.{r.reason}"),
        ]
        for r in search.rounds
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
                locale("search.split" if split.is_real else "search.unsplit", **sizes),
                Diff(change),
                locale(f"search.{fate}", path=result) if change else "",
            ],
        ),
        Section(locale("search.rounds"), [Table(header, rows, (2, 3)) or locale("report.none")]),
    ]


def _headline(search: Search, gain: Lift | None, change: str, locale: Locale) -> Strong:
    if search.error:
        return Strong(locale("search.stopped" if search.can_go_on else "search.broken"), "bad")
    if gain and gain.verdict == "incomplete":
        return Strong(locale("headline.incomplete"), "bad")
    if change and gain and gain.verdict == "helps":
        return Strong(locale("search.improved"), "good")
    if search.ending == "no_ideas" and not any(each.screening for each in search.rounds):
        return Strong(locale("search.nothing_tried"), "open")
    return Strong(locale("search.unconfirmed" if change else "search.unchanged"), "open")


def _figure(found: Lift | None, locale: Locale) -> str:
    return f"{locale.points(found.estimate)} ({locale.bounds(found)})" if found else ""
