"""The opening of a sweep's report: its outcomes, the table of skills by models, and the spend by model."""

from collections import Counter
from collections.abc import Sequence, Set
from typing import get_args

from skillbench.locales import UNKNOWN, Locale
from skillbench.reports import notes, sentences, stamps, tables
from skillbench.reports.blocks import Block, Bullets, Section, Strong, Table, Tone
from skillbench.stats.benchmark import Benchmark
from skillbench.stats.sweep import UNKNOWN_MODEL, Row, RowOutcome, Sweep
from skillbench_providers.pricing import total


def opening(sweep: Sweep, benchmarks: Sequence[Benchmark], locale: Locale) -> list[Block]:
    """Return what comes before the table of every skill and model's figures."""
    return [
        headline(sweep, locale),
        Bullets(stops(benchmarks, locale)),
        stamps.provenance(benchmarks, locale),
        _grid_table(sweep, locale),
        Bullets(sweep.findings),
    ]


def headline(sweep: Sweep, locale: Locale) -> Strong:
    """Count the benchmarks by outcome, with the most serious outcome first."""
    counts = Counter(row.outcome for row in sweep.rows if row.outcome)
    parts = [
        locale(f"sweep.{outcome}", count=counts[outcome], total=len(sweep.rows))
        for outcome in get_args(RowOutcome)
        if counts[outcome]
    ]
    # A skill's cases are the same on every model, so they are counted once.
    by_skill = {row.skill: row for row in sorted(sweep.rows, key=lambda row: row.skipped_cases)}.values()
    skipped = sum(row.skipped_cases for row in by_skill)
    if coverage := sentences.coverage(sum(row.cases for row in by_skill), skipped, locale):
        parts.append(locale("headline.coverage", coverage=coverage))
    return Strong(" ".join(parts) or locale("headline.no_rate"), _tone(counts.keys()))


def stops(benchmarks: Sequence[Benchmark], locale: Locale) -> list[str]:
    """Return each different reason for which the command stopped early."""
    return list(dict.fromkeys(filter(None, (notes.stopped(each, locale) for each in benchmarks))))


def grid(sweep: Sweep) -> dict[str, list[int | None]]:
    """For each skill, return the index of its row on each model, or None where it was not run."""
    places = {(row.skill, row.model or UNKNOWN_MODEL): index for index, row in enumerate(sweep.rows)}
    return {skill: [places.get((skill, each.model)) for each in sweep.models] for skill in sweep.skills}


def short_names(sweep: Sweep) -> dict[str, str]:
    """Return each model's name without its provider, unless two would then be the same."""
    short = {each.model: each.model.partition("/")[2] or each.model for each in sweep.models}
    counts = Counter(short.values())
    return {model: name if counts[name] == 1 else model for model, name in short.items()}


def pick(sweep: Sweep, skill: str, locale: Locale) -> str:
    """Name the model to use for a skill, or say that the data cannot tell."""
    if skill not in sweep.picks:
        return UNKNOWN
    model = sweep.picks[skill]
    return short_names(sweep)[model] if model else locale("sweep.no_pick")


def score(row: Row, locale: Locale) -> str:
    """Return a row's pass rate or, where no case has assertions, its gain on the rubric."""
    return tables.gain(row, locale) if row.score is None else locale.percent(row.score)


def lifts(sweep: Sweep, locale: Locale) -> Section:
    """Return the section with every row's figures. Several skills on several models get a table each."""
    blocks: list[Block] = []
    if len(sweep.skills) == 1 or len(sweep.models) == 1:
        blocks.append(tables.matrix(sweep.rows, locale))
    else:  # A narrow terminal then has room for the figures, since it can drop the column of skills.
        for skill in sweep.skills:
            blocks += [
                Strong(skill),
                tables.matrix([row for row in sweep.rows if row.skill == skill], locale),
            ]
    return Section(locale("sweep.lifts"), blocks)


def by_model(sweep: Sweep, locale: Locale) -> Section:
    """Return the section with each model's means and spend, which says what the means are over."""
    rows = [
        [
            each.model,
            locale.percent(each.score),
            locale.percent(each.baseline_score),
            UNKNOWN if each.score is None else locale.usd(each.usd_per_answer),
            locale.usd(each.billed_usd),
        ]
        for each in sweep.models
    ]
    header = tables.columns(locale, "model", "with", "without", "per_answer", "billed")
    averaged = sweep.averaged_skills
    basis = locale("sweep.means", skills=", ".join(averaged)) if averaged else ""
    billed = locale("sweep.billed", usd=locale.usd(total(each.billed_usd for each in sweep.models)))
    return Section(
        locale("sweep.by_model"),
        [Table(header, rows, (1, 2, 3, 4), spare=(2, 3)), f"{basis} {billed}".strip()],
    )


def _grid_table(sweep: Sweep, locale: Locale) -> Table:
    """Tabulate skills by models. With one model there is nothing to pick, and the table is empty."""

    def cell(index: int | None) -> str:
        if index is None:
            return UNKNOWN
        return f"{score(sweep.rows[index], locale)} {tables.verdict(sweep.rows[index], locale)}"

    header = [*tables.columns(locale, "skill", "pick"), *short_names(sweep).values()]
    rows = [[skill, pick(sweep, skill, locale), *map(cell, places)] for skill, places in grid(sweep).items()]
    # A narrow terminal loses nothing by dropping the models, since the tables below it have their figures.
    return Table(header, rows if len(sweep.models) > 1 else [], spare=range(len(header) - 1, 1, -1))


def _tone(outcomes: Set[str]) -> Tone:
    if outcomes & {"gate_failed", "incomplete", "hurts"}:
        return "bad"
    return "good" if outcomes == {"helps"} else "open"
