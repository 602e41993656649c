"""The sections of a benchmark's report, and of a sweep's."""

from skillbench.analysis.benchmark import Benchmark
from skillbench.analysis.sweep import row
from skillbench.reports import sentences, tables
from skillbench.reports.blocks import Block, Bullets, Section, Strong, Tone
from skillbench.reports.extras import extras as extras
from skillbench.reports.observations import observations
from skillbench.reports.report import Entry, Report
from skillbench.words import Words


def of_report(report: Report) -> list[Section]:
    return _of_entry(report.entries[0], report.words) if len(report.entries) == 1 else summary(report)


def verdict(benchmark: Benchmark, words: Words) -> Strong:
    found = "hurts" if benchmark.gate_failed else benchmark.lift.verdict
    tone: Tone = "good" if found == "helps" else "open" if found == "inconclusive" else "bad"
    return Strong(sentences.headline(benchmark, words), tone)


def summary(report: Report) -> list[Section]:
    """Short enough for a CI job's page or a comment on a pull request."""
    words, benchmarks = report.words, report.benchmarks
    if not benchmarks:
        return [Section("skillbench", [words("terminal.unchanged")])]
    opening = report.sweep.findings if report.sweep else [verdict(benchmarks[0], words)]
    notes = Bullets(sentences.notes_of_all(benchmarks))
    return [
        Section(
            words("sweep.title") if report.sweep else "skillbench",
            [*opening, tables.matrix(list(map(row, benchmarks)), words)],
        ),
        *(
            Section(f"{extra.title}: {sentences.name(benchmark)}", extra.blocks)
            for benchmark in benchmarks
            for extra in extras(benchmark, words)
        ),
        *([Section(words("report.notes"), [notes])] if notes else []),
    ]


def _of_entry(entry: Entry, words: Words) -> list[Section]:
    def section(key: str, *blocks: Block) -> Section:
        return Section(words(f"report.{key}"), blocks if any(blocks) else [words("report.none")])

    benchmark = entry.benchmark
    at_ceiling = [
        c.eval_name for c in benchmark.cases if all((s or 0) >= sentences.CEILING for s in c.scores.values())
    ]
    opening: list[Block] = [
        sentences.outlook(benchmark, words),
        sentences.setup(benchmark, words),
        Bullets(benchmark.notes),
    ]
    return [
        Section(sentences.title(benchmark, words), [verdict(benchmark, words), *opening]),
        section(
            "scores",
            tables.scores(benchmark, words),
            sentences.lift(benchmark.lift, words),
            f"{sentences.comparison(benchmark, words)} {sentences.judge_bias(benchmark, words)}".strip(),
            sentences.change(benchmark, words),
            sentences.agreement(entry.feedback, words),
        ),
        *extras(benchmark, words),
        section(
            "cost",
            tables.cost(benchmark, words),
            words("report.cost_basis"),
            sentences.billed(benchmark, words),
        ),
        section("cases", tables.cases(benchmark, words)),
        section("helps", tables.clear_gains(benchmark, words)),
        section("ceiling", Bullets(at_ceiling)),
        section("gaps", tables.gaps(benchmark, words)),
        observations(entry, words),
        section("recommendation", sentences.recommendation(benchmark, words)),
    ]
