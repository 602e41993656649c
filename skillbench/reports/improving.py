"""The reports of `triggers`, `optimize` and `ablate`."""

from collections.abc import Sequence

from skillbench.analysis.ablation import Contribution
from skillbench.analysis.benchmark import Benchmark
from skillbench.analysis.lift import Lift
from skillbench.analysis.triggers import Share, TriggerSummary
from skillbench.reports import sentences
from skillbench.reports.blocks import Block, Bullets, Section, Strong, Table
from skillbench.reports.tables import columns
from skillbench.words import UNKNOWN, Words

SIZEABLE, VERY_WIDE = 0.1, 0.5


def triggers(name: str, summary: TriggerSummary, among: Sequence[str], words: Words) -> list[Section]:
    def row(key: str, share: Share) -> list[str]:
        bounds = words("figures.bounds", low=words.percent(share.low), high=words.percent(share.high))
        return [words(key), f"{share.count}/{share.total}", words.percent(share.rate), bounds]

    title = words("triggers.title", skill=name)
    failed = (
        words("triggers.failed", count=summary.failed_probes, error=summary.error)
        if summary.failed_probes
        else ""
    )
    if not summary.complete:
        return [Section(title, [Strong(words("triggers.incomplete"), "bad"), failed])]
    headline = words(
        "triggers.headline", precision=words.percent(summary.precision), recall=words.percent(summary.recall)
    )
    rows = [row("triggers.positives", summary.positives), row("triggers.negatives", summary.negatives)]
    mistakes = [
        [
            q.query,
            words("triggers.missed" if q.should_trigger else "triggers.needless"),
            words.percent(q.trigger_rate),
            (q.should_trigger and q.taken_by) or UNKNOWN,
        ]
        for q in summary.queries
        if q.wrong
    ]
    header = [words(f"triggers.{key}") for key in ("query", "mistake", "rate", "taken_by")]
    listing = words("triggers.among", count=len(among)) if among else words("triggers.alone")
    return [
        Section(
            title,
            [
                Strong(headline),
                Table(["", "", "", words("columns.interval")], rows, (1, 2, 3)),
                listing,
                failed,
            ],
        ),
        Section(words("triggers.mistakes"), [Table(header, mistakes, (2,)) or words("report.none")]),
    ]


def ablation(parts: Sequence[Contribution], benchmark: Benchmark, words: Words) -> list[Section]:
    rows = [
        [
            part.name,
            f"{part.tokens:,}",
            words.points(part.lift.estimate),
            words.bounds(part.lift),
            words.points(part.lift_per_1000_tokens) if part.lift.verdict in ("helps", "hurts") else "",
            words(f"ablation.{_reading(part.lift)}"),
        ]
        for part in parts
    ]
    header = [
        words("ablation.part"),
        *columns(words, "tokens", "lift", "interval"),
        words("ablation.yield"),
        words("columns.verdict"),
    ]
    whole = words(
        "ablation.whole", lift=words.points(benchmark.lift.estimate), bounds=words.bounds(benchmark.lift)
    )
    blocks: list[Block] = [
        sentences.setup(benchmark, words),
        whole,
        Table(header, rows, (1, 2, 3, 4)),
        words("ablation.caveat"),
        Bullets(benchmark.notes),
    ]
    return [Section(words("ablation.title", skill=benchmark.metadata.skill_name), blocks)]


def _reading(lift: Lift) -> str:
    """A sizeable effect that is within noise, or a very wide interval, shows only that runs were too few."""
    doubtful = abs(lift.estimate or 0) >= SIZEABLE or (lift.high or 0) > VERY_WIDE
    return "unsure" if lift.verdict == "inconclusive" and doubtful else lift.verdict
