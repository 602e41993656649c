"""The sections that only some reports have: the gate, a rubric, loading on demand and the analysis."""

from textwrap import shorten

from skillbench.locales import Locale
from skillbench.reports import sentences
from skillbench.reports.blocks import Section, Table
from skillbench.reports.gate import gate_section
from skillbench.stats.benchmark import Advice, Benchmark, Loading
from skillbench.stats.ratings import RubricSummary


def extras(benchmark: Benchmark, locale: Locale) -> list[Section]:
    """Return those of the optional sections that a benchmark has figures for."""
    found = [
        benchmark.gate and gate_section(benchmark.gate, locale),
        benchmark.rubric and _rubric(benchmark.rubric, benchmark, locale),
        benchmark.loading and _loading(benchmark.loading, benchmark, locale),
        benchmark.advice and _advice(benchmark.advice, locale),
    ]
    return [section for section in found if isinstance(section, Section)]


def _rubric(rubric: RubricSummary, benchmark: Benchmark, locale: Locale) -> Section:
    def row(name: str, scores: dict[str, float], out_of: int) -> list[str]:
        gain = scores[benchmark.subject] - scores[benchmark.baseline]
        figures = [f"{locale.number(score)}/{out_of}" for score in scores.values()]
        return [locale.rubric_term(name), *figures, locale.number(gain, "+.1f")]

    dimensions = rubric.scores[benchmark.subject]
    highest = rubric.out_of // len(dimensions)
    rows = []
    for name in dimensions:
        by_arm = {arm: scores[name] for arm, scores in rubric.scores.items()}
        rows.append(row(name, by_arm, highest))
    rows.append(row(locale("rubric.total"), rubric.totals, rubric.out_of))
    header = [locale("rubric.dimension"), *map(locale.arm, rubric.scores), locale("rubric.gain")]
    reasons = [
        [locale.rubric_term(name), *(arm[name] for arm in rubric.reasons.values())] for name in dimensions
    ]
    return Section(
        locale("rubric.title", name=locale.rubric_term(rubric.name)),
        [
            Table(header, rows, range(1, len(header))),
            sentences.rubric_verdict(rubric, locale),
            locale("rubric.reasons", task=shorten(rubric.task, 200)),
            Table(header[:-1], reasons),
        ],
    )


def _loading(loading: Loading, benchmark: Benchmark, locale: Locale) -> Section:
    blocks = [locale("loading.opened", opened=loading.opened, trials=loading.trials)]
    if loading.score_when_opened is not None and loading.score_when_closed is not None:
        opened = locale.percent(loading.score_when_opened)
        closed = locale.percent(loading.score_when_closed)
        blocks.append(locale("loading.scores", opened=opened, closed=closed))
    if loading.inline_lift is None:
        blocks.append(locale("loading.no_inline"))
    else:
        lift = locale.points(benchmark.lift.estimate)
        inline = locale.points(loading.inline_lift)
        blocks.append(locale("loading.inline", lift=lift, inline=inline, iteration=loading.inline_iteration))
        if loading.opened < loading.trials and loading.inline_lift > (benchmark.lift.high or 0):
            blocks.append(locale("loading.unfound"))
    return Section(locale("loading.title"), blocks)


def _advice(advice: Advice, locale: Locale) -> Section:
    header = ["", *(locale(f"advice.{key}") for key in ("file", "change", "assertions"))]
    rows = [
        [str(rank), each.file, each.change, ", ".join(each.assertions)]
        for rank, each in enumerate(advice.improvements, 1)
    ]
    changes = Table(
        [locale(f"advice.{key}") for key in ("assertion", "problem", "wording")],
        [
            [each.assertion, each.problem, each.wording or locale("advice.remove")]
            for each in advice.assertion_changes
        ],
    )
    return Section(locale("advice.title", model=advice.model), [advice.why, Table(header, rows), changes])
