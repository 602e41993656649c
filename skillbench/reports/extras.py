"""The sections for what only some runs measure."""

from textwrap import shorten

from skillbench.core.results import Gate
from skillbench.locales import Locale
from skillbench.reports import sentences
from skillbench.reports.blocks import Section, Strong, Table, Tone
from skillbench.stats.benchmark import Advice, Benchmark, Loading
from skillbench.stats.ratings import RubricSummary

GATE_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad", "undecided": "open"}


def extras(benchmark: Benchmark, locale: Locale) -> list[Section]:
    found = [
        benchmark.gate and _gate(benchmark.gate, locale),
        benchmark.rubric and _rubric(benchmark.rubric, benchmark, locale),
        benchmark.loading and _loading(benchmark.loading, benchmark, locale),
        benchmark.advice and _advice(benchmark.advice, locale),
    ]
    return [section for section in found if isinstance(section, Section)]


def _gate(gate: Gate, locale: Locale) -> Section:
    figures = {"rate": locale.percent(gate.confirmed_pass_rate), "lift": locale.points(gate.confirmed_lift)}
    header = [locale("columns.case"), locale("gate.broken"), locale("columns.without"), locale("gate.now")]
    rows = [
        [each.eval_name, each.text, locale.percent(each.before), locale.percent(each.now)]
        for each in gate.broken
    ]
    return Section(
        locale("gate.title"),
        [
            Strong(sentences.gate_verdict(gate, locale), GATE_TONES[gate.status]),
            locale("gate.cleared") if gate.suspected and gate.status == "passed" else "",
            ""
            if gate.confirmed_lift is None
            else locale("gate.confirmed", bounds=locale.bounds(gate), **figures),
            Table(header, rows, (2, 3)),
        ],
    )


def _rubric(rubric: RubricSummary, benchmark: Benchmark, locale: Locale) -> Section:
    def row(name: str, scores: dict[str, float], out_of: int) -> list[str]:
        gain = scores[benchmark.subject] - scores[benchmark.baseline]
        figures = [f"{locale.number(score)}/{out_of}" for score in scores.values()]
        return [locale.rubric_term(name), *figures, locale.number(gain, "+.1f")]

    dimensions = rubric.scores[benchmark.subject]
    each = rubric.out_of // len(dimensions)
    rows = [
        row(name, {arm: scores[name] for arm, scores in rubric.scores.items()}, each) for name in dimensions
    ]
    header = [locale("rubric.dimension"), *map(locale.arm, rubric.scores), locale("rubric.gain")]
    reasons = [
        [locale.rubric_term(name), *(arm[name] for arm in rubric.reasons.values())] for name in dimensions
    ]
    return Section(
        locale("rubric.title", name=locale.rubric_term(rubric.name)),
        [
            Table(
                header,
                [*rows, row(locale("rubric.total"), rubric.totals, rubric.out_of)],
                range(1, len(header)),
            ),
            sentences.rubric_verdict(rubric, locale),
            locale("rubric.reasons", task=shorten(rubric.task, 200)),
            Table(header[:-1], reasons),
        ],
    )


def _loading(loading: Loading, benchmark: Benchmark, locale: Locale) -> Section:
    opened, closed, inline = loading.score_when_opened, loading.score_when_closed, loading.inline_lift
    lifts = {"lift": locale.points(benchmark.lift.estimate), "inline": locale.points(inline)}
    unfound = inline is not None and loading.opened < loading.trials and inline > (benchmark.lift.high or 0)
    return Section(
        locale("loading.title"),
        [
            locale("loading.opened", opened=loading.opened, trials=loading.trials),
            ""
            if None in (opened, closed)
            else locale("loading.scores", opened=locale.percent(opened), closed=locale.percent(closed)),
            locale(
                "loading.no_inline" if inline is None else "loading.inline",
                iteration=loading.inline_iteration,
                **lifts,
            ),
            locale("loading.unfound") if unfound else "",
        ],
    )


def _advice(advice: Advice, locale: Locale) -> Section:
    header = ["", *(locale(f"advice.{key}") for key in ("file", "change", "assertions"))]
    rows = [
        [str(rank), each.file, each.change, ", ".join(each.assertions)]
        for rank, each in enumerate(advice.improvements, 1)
    ]
    return Section(locale("advice.title", model=advice.model), [advice.why, Table(header, rows)])
