"""A benchmark in brief: what a person should grasp in five seconds."""

from pathlib import Path

from skillbench.pipeline.experiment import Outcome
from skillbench.pipeline.publishing import Conclusion
from skillbench.reports import sections, sentences, tables
from skillbench.reports.blocks import Block, Bullets, Section, Strong, Table
from skillbench.reports.report import Entry, Report
from skillbench.words import Words
from skillbench_providers.spend import Spend


def outcome(outcome: Outcome) -> list[Section]:
    words = outcome.report.words
    remarks = [
        words("terminal.broken", count=outcome.broken_calls) if outcome.broken_calls else "",
        "" if outcome.complete else words("recommendation.incomplete"),
    ]
    return [
        *report(outcome.report),
        closing(outcome.spend, outcome.folder and outcome.folder / "report.md", words, *remarks),
    ]


def conclusion(conclusion: Conclusion) -> list[Section]:
    spent_or_wrote = conclusion.spend.calls or conclusion.report
    return [
        *conclusion.sections,
        *([closing(conclusion.spend, conclusion.report, conclusion.words)] if spent_or_wrote else []),
    ]


def closing(spend: Spend, report: Path | None, words: Words, *remarks: str) -> Section:
    return Section(
        "",
        [sentences.spent(spend, words), *remarks, f"{words('terminal.report')}: {report}" if report else ""],
    )


def report(report: Report) -> list[Section]:
    return _brief(report.entries[0], report.words) if len(report.entries) == 1 else sections.summary(report)


def _brief(entry: Entry, words: Words) -> list[Section]:
    benchmark = entry.benchmark
    rows = [
        [
            words.arm(label),
            words.percent(arm.pass_rate.mean),
            words.usd(arm.estimated_cost_usd.mean_per_eval),
            words.number(arm.tokens.mean, ".0f"),
            words.seconds(arm.time_seconds.mean),
        ]
        for label, arm in benchmark.arms.items()
    ]
    lift = sentences.lift(benchmark.lift, words)
    brief: list[Block] = [
        Table(["", *tables.columns(words, "pass_rate", "per_answer", "tokens", "time")], rows, (1, 2, 3, 4)),
        Strong(lift) if lift and benchmark.lift.verdict != "incomplete" else "",
        sections.verdict(benchmark, words),
        *(say(benchmark, words) for say in (sentences.outlook, sentences.comparison, sentences.change)),
        sentences.agreement(entry.feedback, words),
        Bullets(benchmark.notes),
    ]
    title = sentences.title(benchmark, words)
    return [Section(title, [sentences.setup(benchmark, words), *brief]), *sections.extras(benchmark, words)]
