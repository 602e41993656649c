"""Keeps a table of results up to date in a README, between two markers."""

from skillbench.analysis.benchmark import Benchmark
from skillbench.reports import markdown, sentences
from skillbench.reports.blocks import Block, Bullets, Strong, Table
from skillbench.reports.report import Report
from skillbench.reports.tables import columns
from skillbench.words import Words

START, END = b"<!-- skillbench:start -->", b"<!-- skillbench:end -->"
KEY_ASSERTIONS = 5


def updated(readme: bytes, report: Report) -> bytes:
    """No byte outside the markers changes. Without markers, they are added at the end."""
    newline = b"\r\n" if b"\r\n" in readme else b"\n"
    if b"\0" in readme:
        raise ValueError("It is not UTF-8 text. Save it as UTF-8.")
    if START not in readme and END not in readme:
        readme += newline * (2 - readme.endswith(b"\n") if readme else 0) + START + END + newline
    before, _, rest = readme.partition(START)
    if readme.count(START) != 1 or readme.count(END) != 1 or END not in rest:
        raise ValueError(f"It needs one {START.decode()} and, after that, one {END.decode()}.")
    section = f"\n{_section(report)}".encode().replace(b"\n", newline)
    return before + START + section + END + rest.partition(END)[2]


def _section(report: Report) -> str:
    words = report.words
    header = columns(words, "skill", "model", "with", "without", "lift", "verdict", "ab")
    table = Table(header, [_row(benchmark, words) for benchmark in report.benchmarks], (2, 3, 4))
    key_assertions = [block for benchmark in report.benchmarks for block in _key_assertions(benchmark, words)]
    return markdown.blocks([table, *key_assertions])


def _row(benchmark: Benchmark, words: Words) -> list[str]:
    ab, arms, lift = benchmark.comparison, (benchmark.subject, benchmark.baseline), benchmark.lift
    subject, baseline = (words.number(ab.mean_scores.get(arm)) for arm in arms)
    return [
        benchmark.metadata.skill_name,
        benchmark.metadata.model or words("figures.unknown"),
        *(words.percent(benchmark.arms[arm].pass_rate.mean) for arm in arms),
        f"{words.points(lift.estimate)} ({words.bounds(lift)})",
        words(f"verdicts.{lift.verdict}"),
        words("readme.ab", wins=ab.wins, judged=ab.judged, subject=subject, baseline=baseline)
        if ab.judged
        else "",
    ]


def _key_assertions(benchmark: Benchmark, words: Words) -> list[Block]:
    gainers = [
        (case, assertion)
        for case in benchmark.cases
        for assertion in case.assertions
        if benchmark.gain(assertion) > 0
    ]
    gainers.sort(key=lambda pair: -benchmark.gain(pair[1]))
    lines = [
        f"{a.text} ({case.eval_name}, {words.points(benchmark.gain(a))})"
        for case, a in gainers[:KEY_ASSERTIONS]
    ]
    return (
        [Strong(f"{words('readme.discriminating')}: {sentences.name(benchmark)}"), Bullets(lines)]
        if lines
        else []
    )
