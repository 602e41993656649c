"""The tables that the terminal and the Markdown reports share, as plain text cells."""

from collections.abc import Sequence

from skillbench.analysis.benchmark import Benchmark
from skillbench.analysis.sweep import Row
from skillbench.reports import sentences
from skillbench.reports.blocks import Table
from skillbench.words import UNKNOWN, Words

CLEAR_LIFT = 0.40


def columns(words: Words, *keys: str) -> list[str]:
    return [words(f"columns.{key}") for key in keys]


def scores(benchmark: Benchmark, words: Words) -> Table:
    rows = [
        [words.arm(label), words.percent(arm.pass_rate.mean), f"{arm.pooled.passed}/{arm.pooled.total}"]
        for label, arm in benchmark.arms.items()
    ]
    rows.append(
        [
            words("columns.lift"),
            words.points(benchmark.lift.estimate),
            words.points(benchmark.delta.pooled_pass_rate),
        ]
    )
    if benchmark.value_tier:
        rows.append([words("columns.tier"), words(f"tiers.{benchmark.value_tier}"), ""])
    return Table(columns(words, "arm", "pass_rate", "pooled"), rows, (1, 2))


def cost(benchmark: Benchmark, words: Words) -> Table:
    rows = [
        [
            words.arm(label),
            words.usd(arm.estimated_cost_usd.total),
            words.usd(arm.estimated_cost_usd.mean_per_eval),
            words.number(arm.tokens.mean, ".0f"),
            words.seconds(arm.time_seconds.mean),
        ]
        for label, arm in benchmark.arms.items()
    ]
    delta = benchmark.delta
    extra = [
        words.usd(delta.estimated_cost_usd, "+"),
        words.number(delta.tokens, "+.0f"),
        words.seconds(delta.time_seconds),
    ]
    rows.append([words("report.extra_cost"), "", *extra])
    return Table(columns(words, "arm", "total_usd", "per_answer", "tokens", "time"), rows, (1, 2, 3, 4))


def cases(benchmark: Benchmark, words: Words) -> Table:
    rows = [
        [case.eval_name, *map(words.percent, case.scores.values()), words.points(case.lift)]
        for case in benchmark.cases
    ]
    header = [words("columns.case"), *map(words.arm, benchmark.arms), words("columns.lift")]
    return Table(header, rows, range(1, len(header)))


def clear_gains(benchmark: Benchmark, words: Words) -> Table:
    rows = []
    for case in sorted(benchmark.cases, key=lambda case: -(case.lift or 0)):
        if (case.lift or 0) >= CLEAR_LIFT:
            gained = [a.text for a in case.assertions if benchmark.gain(a) > 0]
            rows.append(
                [
                    case.eval_name,
                    words.points(case.lift),
                    words("report.gained", assertions="; ".join(gained)),
                ]
            )
    return Table(columns(words, "case", "lift", "why"), rows, (1,))


def gaps(benchmark: Benchmark, words: Words) -> Table:
    rows = [
        [
            case.eval_name,
            f"{assertion.text} ({tally.failed}/{tally.total})",
            assertion.why_failed or "",
            sentences.mend(benchmark, assertion, words),
        ]
        for case in benchmark.cases
        for assertion in case.assertions
        if (tally := assertion.arms[benchmark.subject]).failed
    ]
    return Table(columns(words, "case", "failed", "why", "mend"), rows)


def matrix(rows: Sequence[Row], words: Words) -> Table:
    header = columns(
        words, "skill", "model", "with", "without", "lift", "interval", "verdict", "per_answer", "time"
    )
    cells = [
        [
            row.skill,
            row.model or "",
            words.percent(row.score),
            words.percent(row.baseline_score),
            words.points(row.lift),
            words.bounds(row) if row.lift is not None else "",
            words("verdicts.gate_failed" if row.gate == "failed" else f"verdicts.{row.verdict}")
            if row.lift is not None or row.verdict == "incomplete"
            else UNKNOWN,
            words.usd(row.usd_per_answer),
            words.seconds(row.seconds_per_answer),
        ]
        for row in rows
    ]
    constant = [column for column in (0, 1) if len({row[column] for row in cells}) == 1]
    return Table(header, cells, (2, 3, 4, 5, 7, 8), spare=[*constant, 8, 3, 5])
