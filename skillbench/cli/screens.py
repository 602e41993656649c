"""What each command prints when it is done."""

from collections.abc import Sequence

from skillbench.analysis.benchmark import Benchmark
from skillbench.analysis.sweep import Sweep
from skillbench.cli.terminal import Terminal
from skillbench.experiment import Outcome
from skillbench.forecast import Estimate
from skillbench.reports import estimate as estimates
from skillbench.reports import sentences, tables
from skillbench.reports.tables import Table
from skillbench.validate import Validation
from skillbench.words import Words
from skillbench_providers.spend import Spend

COLOURS = {"helps": "green", "hurts": "red", "inconclusive": "yellow", "incomplete": "red"}


def outcome(terminal: Terminal, outcome: Outcome, words: Words) -> None:
    benchmarks(terminal, outcome.benchmarks, outcome.sweep, words)
    terminal.say("")
    spend(terminal, outcome.spend, words)
    if outcome.broken_calls:
        terminal.say(words("terminal.broken", count=outcome.broken_calls))
    if not outcome.complete:
        terminal.say(words("recommendation.incomplete"))
    terminal.path(words("terminal.report"), outcome.report)


def spend(terminal: Terminal, spend: Spend, words: Words) -> None:
    terminal.say(
        words("terminal.spent", usd=words.usd(spend.billed_usd), stages=sentences.stages(spend, words))
    )


def benchmarks(terminal: Terminal, results: Sequence[Benchmark], sweep: Sweep | None, words: Words) -> None:
    terminal.say("")
    if not sweep:
        _benchmark(terminal, results[0], words)
        return
    terminal.table(tables.matrix(sweep.rows, words))
    terminal.say("", *sweep.findings, style="bold")
    terminal.say(*sentences.notes_of_all(results), style="yellow")


def _benchmark(terminal: Terminal, benchmark: Benchmark, words: Words) -> None:
    terminal.say(sentences.title(benchmark, words), style="bold")
    terminal.say(sentences.setup(benchmark, words), "")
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
    terminal.table(
        Table(["", *tables.columns(words, "pass_rate", "per_answer", "tokens", "time")], rows, (1, 2, 3, 4))
    )
    terminal.say("")
    if benchmark.lift.estimate is not None:
        terminal.say(f"{words('columns.lift')}: {sentences.lift_figure(benchmark.lift, words)}", style="bold")
    terminal.say(sentences.headline(benchmark, words), style=f"bold {COLOURS[benchmark.lift.verdict]}")
    terminal.say(
        *filter(
            None,
            (say(benchmark, words) for say in (sentences.outlook, sentences.comparison, sentences.change)),
        )
    )
    terminal.say(*benchmark.notes, style="yellow")


def estimate(terminal: Terminal, estimate: Estimate) -> None:
    terminal.table(estimates.by_stage(estimate))
    terminal.say("", *estimates.summary(estimate), "", "What the skill adds in real use, at list price:")
    terminal.table(estimates.in_real_use(estimate))


def validation(terminal: Terminal, validation: Validation) -> None:
    for skill in validation.skills:
        counts = f"cases: {skill.cases}, assertions: {skill.assertions}"
        terminal.say(
            f"{'FAIL' if skill.errors else 'ok  '} {skill.path} ({counts})",
            style="bold" if skill.errors else "",
        )
        terminal.say(*(f"  error: {error}" for error in skill.errors), style="red")
        terminal.say(*(f"  warning: {warning}" for warning in skill.warnings), style="yellow")
    if len(validation.skills) > 1:
        failing = sum(bool(skill.errors) for skill in validation.skills)
        terminal.say("", f"{len(validation.skills)} skills, {failing} with errors.", style="bold")
