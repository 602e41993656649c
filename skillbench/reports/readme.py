"""Keeps a table of results up to date in a README, between two markers."""

import re

from skillbench.analysis.benchmark import Benchmark
from skillbench.reports import markdown, sentences
from skillbench.reports.blocks import Bullets, Strong, Table
from skillbench.reports.report import Report
from skillbench.reports.tables import columns
from skillbench.words import Words

START, END = b"<!-- skillbench:start -->", b"<!-- skillbench:end -->"
KEY_ASSERTIONS = 5
ROW = re.compile(r"^(\| .*? \| .*? \| ).*\n", re.MULTILINE)
KEY_LIST = re.compile(r"^\*\*.*?: (.*)\*\*\n\n(?:- .*\n)+", re.MULTILINE)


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
    old, _, after = rest.partition(END)
    section = "\n" + _section(report, old.decode(errors="replace").replace("\r\n", "\n"))
    return before + START + section.encode().replace(b"\n", newline) + END + after


def _section(report: Report, old: str) -> str:
    """What stands there of other skills and models is kept."""
    words = report.words
    header = columns(words, "skill", "model", "cases", "with", "without", "lift", "verdict", "ab")
    table = markdown.blocks([Table(header, [_row(each, words) for each in report.benchmarks], (2, 3, 4, 5))])
    rows = {match[1]: match[0] for text in (old, table) for match in list(ROW.finditer(text))[2:]}
    lists = {match[1]: match[0] for match in KEY_LIST.finditer(old)}
    for benchmark in report.benchmarks:
        name = sentences.name(benchmark) + _against(benchmark, words)
        title = markdown.blocks([Strong(f"{words('readme.discriminating')}: {name}")])
        items = _key_assertions(benchmark, words)
        lists[markdown.text(name)] = f"{title}\n{markdown.blocks([items])}" if items else ""
    head = table.splitlines(keepends=True)[:2]
    return "\n".join(["".join([*head, *rows.values()]), *filter(None, lists.values())])


def _row(benchmark: Benchmark, words: Words) -> list[str]:
    ab, arms, lift = benchmark.comparison, (benchmark.subject, benchmark.baseline), benchmark.lift
    subject, baseline = (words.number(ab.mean_scores.get(arm)) for arm in arms)
    return [
        benchmark.metadata.skill_name,
        (benchmark.metadata.model or words("figures.unknown")) + _against(benchmark, words),
        str(len(benchmark.cases)),
        *(words.percent(benchmark.arms[arm].pass_rate.mean) for arm in arms),
        f"{words.points(lift.estimate)} ({words.bounds(lift)})",
        words(f"verdicts.{lift.verdict}"),
        words("readme.ab", wins=ab.wins, judged=ab.judged, subject=subject, baseline=baseline)
        if ab.judged
        else "",
    ]


def _against(benchmark: Benchmark, words: Words) -> str:
    baseline = benchmark.baseline
    return "" if baseline == "without_skill" else words("variants.versus") + words.arm(baseline)


def _key_assertions(benchmark: Benchmark, words: Words) -> Bullets:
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
    return Bullets(lines)
