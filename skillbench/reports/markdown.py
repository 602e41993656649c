"""Reports in Markdown."""

import re
from collections.abc import Iterable, Sequence

from skillbench.analysis.benchmark import Benchmark
from skillbench.analysis.sweep import Sweep
from skillbench.reports import sentences, tables
from skillbench.reports.tables import Table
from skillbench.words import Words

# What could become markup, a link, a mention or a formula. An underscore inside a word is safe.
MARKUP = re.compile(r"[\\`*\[\]<>|~&#@!]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\.|\$(?![\d])")
BLOCK_START = re.compile(r"^(?:\d+(?=[.)]\s)|(?=[-+=]+(?:\s|$)))")


def text(value: object) -> str:
    """Anyone's text, made to stay text and on one line."""
    line = " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", str(value)).split())
    return BLOCK_START.sub(r"\g<0>\\", MARKUP.sub(r"\\\g<0>", line))


def table(content: Table) -> str:
    if not content.rows:
        return ""
    rule = ["---:" if column in content.figures else "---" for column in range(len(content.header))]
    lines = [map(text, content.header), rule, *(map(text, row) for row in content.rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def bullets(items: Iterable[object]) -> str:
    return "\n".join(f"- {text(item)}" for item in items)


def document(*blocks: str) -> str:
    return "\n\n".join(block.strip() for block in blocks if block.strip()) + "\n"


def report(benchmark: Benchmark, words: Words, level: int = 1) -> str:
    def section(key: str, *blocks: str) -> str:
        content = document(*blocks).strip()
        return f"{'#' * (level + 1)} {words(f'report.{key}')}\n\n{content or words('report.none')}"

    spend = benchmark.spend
    billed = (
        words("report.spend", usd=words.usd(spend.billed_usd), stages=sentences.stages(spend, words))
        if spend
        else ""
    )
    at_ceiling = [
        c.eval_name for c in benchmark.cases if all((s or 0) >= sentences.CEILING for s in c.scores.values())
    ]
    return document(
        f"{'#' * level} {text(sentences.title(benchmark, words))}",
        f"**{text(sentences.headline(benchmark, words))}** {text(sentences.outlook(benchmark, words))}",
        text(sentences.setup(benchmark, words)),
        section(
            "scores",
            table(tables.scores(benchmark, words)),
            text(f"{words('columns.lift')}: {sentences.lift_figure(benchmark.lift, words)}"),
            text(f"{sentences.comparison(benchmark, words)} {sentences.judge_bias(benchmark, words)}"),
            text(sentences.change(benchmark, words)),
            bullets(benchmark.notes),
        ),
        section("cost", table(tables.cost(benchmark, words)), text(f"{words('report.cost_basis')} {billed}")),
        section("cases", table(tables.cases(benchmark, words))),
        section("helps", table(tables.clear_gains(benchmark, words))),
        section("ceiling", bullets(at_ceiling)),
        section("gaps", table(tables.gaps(benchmark, words))),
        section("recommendation", text(sentences.recommendation(benchmark, words))),
    )


def sweep_report(sweep: Sweep, benchmarks: Sequence[Benchmark], words: Words) -> str:
    notes = sentences.notes_of_all(benchmarks)
    return document(
        f"# {words('sweep.title')}",
        *map(text, sweep.findings),
        table(tables.matrix(sweep.rows, words)),
        f"## {words('report.notes')}\n\n{bullets(notes)}" if notes else "",
    )
