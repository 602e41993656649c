"""The sections for what only some runs measure."""

from textwrap import shorten

from skillbench.analysis.benchmark import Advice, Benchmark, Loading
from skillbench.analysis.ratings import RubricSummary
from skillbench.reports import sentences
from skillbench.reports.blocks import Section, Strong, Table, Tone
from skillbench.results import Gate
from skillbench.words import Words

GATE_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad", "undecided": "open"}


def extras(benchmark: Benchmark, words: Words) -> list[Section]:
    found = [
        benchmark.gate and _gate(benchmark.gate, words),
        benchmark.rubric and _rubric(benchmark.rubric, benchmark, words),
        benchmark.loading and _loading(benchmark.loading, benchmark, words),
        benchmark.advice and _advice(benchmark.advice, words),
    ]
    return [section for section in found if isinstance(section, Section)]


def _gate(gate: Gate, words: Words) -> Section:
    figures = {"rate": words.percent(gate.confirmed_pass_rate), "lift": words.points(gate.confirmed_lift)}
    header = [words("columns.case"), words("gate.broken"), words("columns.without"), words("gate.now")]
    rows = [
        [each.eval_name, each.text, words.percent(each.before), words.percent(each.now)]
        for each in gate.broken
    ]
    return Section(
        words("gate.title"),
        [
            Strong(sentences.gate_verdict(gate, words), GATE_TONES[gate.status]),
            words("gate.cleared") if gate.suspected and gate.status == "passed" else "",
            ""
            if gate.confirmed_lift is None
            else words("gate.confirmed", bounds=words.bounds(gate), **figures),
            Table(header, rows, (2, 3)),
        ],
    )


def _rubric(rubric: RubricSummary, benchmark: Benchmark, words: Words) -> Section:
    def row(name: str, scores: dict[str, float], out_of: int) -> list[str]:
        gain = scores[benchmark.subject] - scores[benchmark.baseline]
        figures = [f"{words.number(score)}/{out_of}" for score in scores.values()]
        return [words.rubric_term(name), *figures, words.number(gain, "+.1f")]

    dimensions = rubric.scores[benchmark.subject]
    each = rubric.out_of // len(dimensions)
    rows = [
        row(name, {arm: scores[name] for arm, scores in rubric.scores.items()}, each) for name in dimensions
    ]
    header = [words("rubric.dimension"), *map(words.arm, rubric.scores), words("rubric.gain")]
    noise = "within_noise" if rubric.low <= 0 <= rubric.high else "beyond_noise"
    low, high = (words.number(bound, "+.1f") for bound in (rubric.low, rubric.high))
    reasons = [
        [words.rubric_term(name), *(arm[name] for arm in rubric.reasons.values())] for name in dimensions
    ]
    return Section(
        words("rubric.title", name=words.rubric_term(rubric.name)),
        [
            Table(
                header,
                [*rows, row(words("rubric.total"), rubric.totals, rubric.out_of)],
                range(1, len(header)),
            ),
            sentences.rubric_verdict(rubric, words) + " " + words(f"rubric.{noise}", low=low, high=high),
            words("rubric.reasons", task=shorten(rubric.task, 200)),
            Table(header[:-1], reasons),
        ],
    )


def _loading(loading: Loading, benchmark: Benchmark, words: Words) -> Section:
    opened, closed, inline = loading.score_when_opened, loading.score_when_closed, loading.inline_lift
    lifts = {"lift": words.points(benchmark.lift.estimate), "inline": words.points(inline)}
    unfound = inline is not None and loading.opened < loading.trials and inline > (benchmark.lift.high or 0)
    return Section(
        words("loading.title"),
        [
            words("loading.opened", opened=loading.opened, trials=loading.trials),
            ""
            if None in (opened, closed)
            else words("loading.scores", opened=words.percent(opened), closed=words.percent(closed)),
            words(
                "loading.no_inline" if inline is None else "loading.inline",
                iteration=loading.inline_iteration,
                **lifts,
            ),
            words("loading.unfound") if unfound else "",
        ],
    )


def _advice(advice: Advice, words: Words) -> Section:
    header = ["", *(words(f"advice.{key}") for key in ("file", "change", "assertions"))]
    rows = [
        [str(rank), each.file, each.change, ", ".join(each.assertions)]
        for rank, each in enumerate(advice.improvements, 1)
    ]
    return Section(words("advice.title", model=advice.model), [advice.why, Table(header, rows)])
