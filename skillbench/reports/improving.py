"""The reports of `triggers`, `optimize` and `ablate`."""

from collections.abc import Sequence

from skillbench.commands.ablation import Contribution
from skillbench.locales import UNKNOWN, Locale
from skillbench.reports import sentences
from skillbench.reports.blocks import Block, Bullets, Section, Strong, Table
from skillbench.reports.tables import columns
from skillbench.stats.benchmark import Benchmark
from skillbench.stats.lift import Lift
from skillbench.stats.triggers import Share, TriggerSummary

SIZEABLE, VERY_WIDE = 0.1, 0.5


def triggers(name: str, summary: TriggerSummary, among: Sequence[str], locale: Locale) -> list[Section]:
    def row(key: str, share: Share) -> list[str]:
        bounds = locale("figures.bounds", low=locale.percent(share.low), high=locale.percent(share.high))
        return [locale(key), f"{share.count}/{share.total}", locale.percent(share.rate), bounds]

    title = locale("triggers.title", skill=name)
    failed = (
        locale("triggers.failed", count=summary.failed_probes, error=summary.error)
        if summary.failed_probes
        else ""
    )
    if not summary.complete:
        return [Section(title, [Strong(locale("triggers.incomplete"), "bad"), failed])]
    headline = locale(
        "triggers.headline",
        precision=locale.percent(summary.precision),
        recall=locale.percent(summary.recall),
    )
    rows = [row("triggers.positives", summary.positives), row("triggers.negatives", summary.negatives)]
    mistakes = [
        [
            q.query,
            locale("triggers.missed" if q.should_trigger else "triggers.needless"),
            locale.percent(q.trigger_rate),
            (q.should_trigger and q.taken_by) or UNKNOWN,
        ]
        for q in summary.queries
        if q.wrong
    ]
    header = [locale(f"triggers.{key}") for key in ("query", "mistake", "rate", "taken_by")]
    listing = locale("triggers.among", count=len(among)) if among else locale("triggers.alone")
    return [
        Section(
            title,
            [
                Strong(headline),
                Table(["", "", "", locale("columns.interval")], rows, (1, 2, 3)),
                listing,
                failed,
            ],
        ),
        Section(locale("triggers.mistakes"), [Table(header, mistakes, (2,)) or locale("report.none")]),
    ]


def ablation(parts: Sequence[Contribution], benchmark: Benchmark, locale: Locale) -> list[Section]:
    rows = [
        [
            part.name,
            f"{part.tokens:,}",
            locale.points(part.lift.estimate),
            locale.bounds(part.lift),
            locale.points(part.lift_per_1000_tokens) if part.lift.verdict in ("helps", "hurts") else "",
            locale(f"ablation.{_reading(part.lift)}"),
        ]
        for part in parts
    ]
    header = [
        locale("ablation.part"),
        *columns(locale, "tokens", "lift", "interval"),
        locale("ablation.yield"),
        locale("columns.verdict"),
    ]
    whole = locale(
        "ablation.whole", lift=locale.points(benchmark.lift.estimate), bounds=locale.bounds(benchmark.lift)
    )
    blocks: list[Block] = [
        sentences.setup(benchmark, locale),
        whole,
        Table(header, rows, (1, 2, 3, 4)),
        locale("ablation.caveat"),
        Bullets(benchmark.notes),
    ]
    return [Section(locale("ablation.title", skill=benchmark.metadata.skill_name), blocks)]


def _reading(lift: Lift) -> str:
    """A sizeable effect that is within noise, or a very wide interval, shows only that runs were too few."""
    doubtful = abs(lift.estimate or 0) >= SIZEABLE or (lift.high or 0) > VERY_WIDE
    return "unsure" if lift.verdict == "inconclusive" and doubtful else lift.verdict
