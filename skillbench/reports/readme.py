"""Keeps a table of results up to date in a README, between two markers."""

import re

from skillbench.locales import Locale
from skillbench.reports import markdown, notes, sentences, tables
from skillbench.reports.blocks import Bullets, Strong, Table
from skillbench.reports.report import Report, ReportEntry
from skillbench.stats.benchmark import Benchmark
from skillbench.stats.sweep import row

START = b"<!-- skillbench:start -->"
END = b"<!-- skillbench:end -->"
MAX_KEY_ASSERTIONS = 5
ROW = re.compile(r"^(\| .*? \| .*? \| ).*\n", re.MULTILINE)
"""Matches a row of the table, and captures its skill and model."""
KEY_LIST = re.compile(r"^\*\*.*?: (.*)\*\*\n\n(?:- .*\n)+", re.MULTILINE)
"""Matches a list of key assertions with its title, and captures its skill and model."""


def updated(readme: bytes, report: Report) -> bytes:
    """Return the README with new results between its markers, which are added at the end if it has none."""
    newline = b"\r\n" if b"\r\n" in readme else b"\n"
    if b"\0" in readme:
        raise ValueError("It is not UTF-8 text. Save it as UTF-8.")
    if START not in readme and END not in readme:
        if readme:
            readme += newline if readme.endswith(b"\n") else newline + newline
        readme += START + END + newline
    before, _, rest = readme.partition(START)
    if readme.count(START) != 1 or readme.count(END) != 1 or END not in rest:
        raise ValueError(f"It needs one {START.decode()} and, after that, one {END.decode()}.")
    old, _, after = rest.partition(END)
    section = "\n" + _section(report, old.decode(errors="replace").replace("\r\n", "\n"))
    return before + START + section.encode().replace(b"\n", newline) + END + after


def _section(report: Report, old: str) -> str:
    """Write the table and the lists of key assertions, keeping the old ones of other skills and models."""
    locale = report.locale
    header = tables.columns(
        locale, "skill", "model", "cases", "with", "without", "lift", "verdict", "ab", "grader", "caveats"
    )
    table = markdown.blocks([Table(header, [_row(entry, locale) for entry in report.entries], (2, 3, 4, 5))])
    rows = _rows_in(old) | _rows_in(table)
    lists = {match[1]: match[0] for match in KEY_LIST.finditer(old)}
    for benchmark in report.benchmarks:
        name = sentences.name(benchmark) + _against(benchmark, locale)
        title = markdown.blocks([Strong(f"{locale('readme.discriminating')}: {name}")])
        items = _key_assertions(benchmark, locale)
        lists[markdown.text(name)] = f"{title}\n{markdown.blocks([items])}" if items else ""
    head = table.splitlines(keepends=True)[:2]
    return "\n".join(["".join([*head, *rows.values()]), *filter(None, lists.values())])


def _rows_in(text: str) -> dict[str, str]:
    """Return the rows of a Markdown table by skill and model, without its header and its rule."""
    return {match[1]: match[0] for match in list(ROW.finditer(text))[2:]}


def _ab_result(benchmark: Benchmark, locale: Locale) -> str:
    ab = benchmark.comparison
    if not ab.judged:
        return ""
    subject = locale.number(ab.mean_scores.get(benchmark.subject))
    baseline = locale.number(ab.mean_scores.get(benchmark.baseline))
    return locale("readme.ab", wins=ab.wins, judged=ab.judged, subject=subject, baseline=baseline)


def _row(entry: ReportEntry, locale: Locale) -> list[str]:
    benchmark = entry.benchmark
    lift = benchmark.lift
    arms = (benchmark.subject, benchmark.baseline)
    caveats = [
        notes.seen_answers(benchmark, locale),
        *notes.unscored(entry.results, benchmark, locale, errors=False),
    ]
    return [
        benchmark.metadata.skill_name,
        (benchmark.metadata.model or locale("figures.unknown")) + _against(benchmark, locale),
        str(len(benchmark.cases)),
        *(locale.percent(benchmark.arms[arm].pass_rate.mean) for arm in arms),
        f"{locale.points(lift.estimate)} ({locale.bounds(lift)})",
        tables.verdict(row(benchmark), locale),
        _ab_result(benchmark, locale),
        benchmark.metadata.grader or locale("figures.unknown"),
        " ".join(filter(None, caveats)),
    ]


def _against(benchmark: Benchmark, locale: Locale) -> str:
    """Name the baseline, as in ` vs old skill`, unless it is the usual one with no skill."""
    baseline = benchmark.baseline
    return "" if baseline == "without_skill" else locale("variants.versus") + locale.arm(baseline)


def _key_assertions(benchmark: Benchmark, locale: Locale) -> Bullets:
    """List the assertions on which the skill gains most."""
    gainers = [
        (case, assertion)
        for case in benchmark.cases
        for assertion in case.assertions
        if benchmark.gain(assertion) > 0
    ]
    gainers.sort(key=lambda pair: -benchmark.gain(pair[1]))
    lines = [
        f"{a.text} ({case.label}, {locale.points(benchmark.gain(a))})"
        for case, a in gainers[:MAX_KEY_ASSERTIONS]
    ]
    return Bullets(lines)
