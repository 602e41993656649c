"""A search, for people."""

from pathlib import Path

from skillbench.analysis.lift import Lift
from skillbench.optimize.loop import CANDIDATE, INCUMBENT, Round, Search
from skillbench.reports.blocks import Diff, Section, Strong, Table
from skillbench.words import Words


def of_round(outcome: Round, words: Words) -> Section:
    title = words(
        f"search.{outcome.decision}", number=outcome.iteration, reason=words(f"reasons.{outcome.reason}")
    )
    stages = {"screening": outcome.screening, "confirmation": outcome.confirmation}
    figures = [
        f"{words(f'search.{stage}')}: {_figure(found, words)}" for stage, found in stages.items() if found
    ]
    return Section(
        title, [outcome.hypothesis, Diff(outcome.change) if outcome.edits else outcome.change, *figures]
    )


def of_search(
    search: Search, gain: Lift | None, change: str, result: Path, fate: str, words: Words
) -> list[Section]:
    split = search.split
    headline, evidence = _headline(search, gain, change, words), ""
    if search.final and gain and gain.verdict != "incomplete":
        before, after = (words.percent(search.final.mean(arm)) for arm in (INCUMBENT, CANDIDATE))
        key = "search.held_out" if split.is_real else "search.fresh"
        evidence = words(key, before=before, after=after, gain=_figure(gain, words))
    sizes = {"seen": len(split.seen), "choosing": len(split.choosing), "held_out": len(split.held_out)}
    rows = [
        [
            str(r.iteration),
            r.hypothesis,
            _figure(r.screening, words),
            _figure(r.confirmation, words),
            words(f"reasons.{r.reason}"),
        ]
        for r in search.rounds
    ]
    header = ["", *(words(f"search.{key}") for key in ("hypothesis", "screening", "confirmation", "outcome"))]
    return [
        Section(
            words("search.title", skill=search.original.name),
            [
                headline,
                evidence,
                words(f"search.ended_{search.ending}", error=search.error),
                words("search.split" if split.is_real else "search.unsplit", **sizes),
                Diff(change),
                words(f"search.{fate}", path=result) if change else "",
            ],
        ),
        Section(words("search.rounds"), [Table(header, rows, (2, 3)) or words("report.none")]),
    ]


def _headline(search: Search, gain: Lift | None, change: str, words: Words) -> Strong:
    if search.error:
        return Strong(words("search.stopped" if search.can_go_on else "search.broken"), "bad")
    if gain and gain.verdict == "incomplete":
        return Strong(words("headline.incomplete"), "bad")
    if change and gain and gain.verdict == "helps":
        return Strong(words("search.improved"), "good")
    if search.ending == "no_ideas" and not any(each.screening for each in search.rounds):
        return Strong(words("search.nothing_tried"), "open")
    return Strong(words("search.unconfirmed" if change else "search.unchanged"), "open")


def _figure(found: Lift | None, words: Words) -> str:
    return f"{words.points(found.estimate)} ({words.bounds(found)})" if found else ""
