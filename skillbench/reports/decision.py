"""What a gate decided about a whole change, on one screen however many skills there are."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from skillbench.core.errors import Problem
from skillbench.locales import ENGLISH, Locale
from skillbench.reports import sentences
from skillbench.reports.blocks import Bullets, Section, Strong, Table
from skillbench.reports.causes import cause
from skillbench.reports.gate import GATE_TONES, ruled_out
from skillbench.reports.report import Report
from skillbench.stats.benchmark import Benchmark
from skillbench.stats.gate import DROP_THAT_MATTERS, LARGE_DROP

MAX_LINES = 5
"""The length of each list. The details have the rest."""
MAX_NAMES = 3
MAX_CHARACTERS = 320
"""The length of a sentence in a list. An assertion in a table gets half of it."""

Line = tuple[str, str]
"""A skill, and a sentence about it."""


def decision_sections(report: Report) -> list[Section]:
    """Return the decision with its reason, what was not measured, and what a reviewer should look at."""
    locale = report.locale
    remarks = [
        (sentences.name(each), remark) for each in report.benchmarks for remark in each.metadata.remarks
    ]
    sections = [
        Section(locale("unmeasured.title"), [_brief(_not_measured(report), locale)]),
        Section(locale("decision.broken"), [_what_broke(report.benchmarks, locale)]),
        Section(locale("report.notes"), [_brief(remarks, locale)]),
    ]
    return [_decision(report), *(section for section in sections if any(section.blocks))]


def has_details(report: Report) -> bool:
    """Return whether a report holds more than `decision_sections` shows."""
    reasons = [each.reason for each in report.unmeasured]
    return bool(report.benchmarks) or len(reasons) > MAX_LINES or any(_cut(each) != each for each in reasons)


def refusal(problems: Sequence[Problem]) -> list[Section]:
    """Return the summary of a gate that bad input has stopped. Like the problems, it is in English."""
    items = [str(problem) for problem in problems[:MAX_LINES]]
    if (rest := len(problems) - MAX_LINES) > 0:
        items.append(ENGLISH("decision.more_problems", count=rest))
    reason = Strong(ENGLISH("decision.refused"), GATE_TONES["undecided"])
    return [Section(ENGLISH("decision.undecided"), [reason, Bullets(items)])]


def _decision(report: Report) -> Section:
    locale = report.locale
    failed = [each for each in report.benchmarks if each.gate_failed]
    undecided = [each for each in report.benchmarks if not each.complete and not each.gate_failed]
    total = len(report.benchmarks)
    if failed:
        status = "failed"
        reason = locale("decision.some_failed", count=len(failed), total=total)
    elif not report.complete:
        status = "undecided"
        reason = _why_undecided(report, len(undecided))
    else:
        status = "passed"
        reason = _why_passed(report)
    lines = [(sentences.name(each), _why(each, locale)) for each in (*failed, *undecided)]
    lines += _weak_passes(report)
    return Section(locale(f"decision.{status}"), [Strong(reason, GATE_TONES[status]), _brief(lines, locale)])


def _why_undecided(report: Report, count: int) -> str:
    if cap := next((each.needed_cap for each in report.unmeasured if each.needed_cap), None):
        return report.locale("decision.cap", cap=f"{cap:.2f}")
    if count:
        return report.locale("decision.some_undecided", count=count, total=len(report.benchmarks))
    return report.locale("unmeasured.undecided")


def _why_passed(report: Report) -> str:
    locale = report.locale
    if not report.benchmarks:
        return locale("unmeasured.nothing") if report.unmeasured else locale("terminal.unchanged")
    drops = [each.gate.ruled_out_drop or 0 for each in report.benchmarks if each.gate]
    return f"{locale('decision.all_passed', total=len(report.benchmarks))} {ruled_out(max(drops), locale)}"


def _weak_passes(report: Report) -> Iterator[Line]:
    """Name the passes over a baseline too low to fall below, and those that leave room for a large drop."""
    locale = report.locale
    for each in report.benchmarks:
        if not each.gate or each.gate.status != "passed" or each.lift.verdict == "helps":
            continue
        rate = each.arms[each.baseline].pass_rate.mean
        if rate is not None and rate < DROP_THAT_MATTERS:
            yield sentences.name(each), locale("decision.floor", rate=locale.percent(rate))
        elif (each.gate.ruled_out_drop or 0) > LARGE_DROP:
            yield sentences.name(each), locale("decision.coarse", points=round(100 * LARGE_DROP))


def _why(benchmark: Benchmark, locale: Locale) -> str:
    if benchmark.metadata.stopped and not benchmark.gate_failed:
        suspected = benchmark.gate.suspected if benchmark.gate else ()
        faults = "; ".join(locale(f"gate.{fault}") for fault in suspected)
        stop = cause(benchmark.metadata.stopped, benchmark.metadata, locale)
        return f"{locale('decision.unconfirmed', faults=faults)} {stop}" if faults else stop
    if benchmark.gate and benchmark.gate_failed:
        return sentences.gate_verdict(benchmark.gate, locale)
    return (
        sentences.headline(benchmark, locale)
        if benchmark.lift.verdict == "incomplete"
        else locale("gate.undecided")
    )


def _not_measured(report: Report) -> list[Line]:
    """List what was left out, beginning with whatever leaves the gate undecided."""
    skills = sorted(report.unmeasured, key=lambda each: not each.leaves_gate_undecided)
    with_skipped_cases = [
        (
            sentences.name(each),
            report.locale(
                "decision.skipped", count=len(each.skipped), total=len(each.skipped) + len(each.cases)
            ),
        )
        for each in report.benchmarks
        if each.skipped
    ]
    return [*((each.skill, each.reason) for each in skills), *with_skipped_cases]


def _what_broke(benchmarks: Sequence[Benchmark], locale: Locale) -> Table:
    """Tabulate the assertions that fell the most."""
    has_one_model = len({each.metadata.model for each in benchmarks}) == 1
    broken = [
        (each.metadata.skill_name if has_one_model else sentences.name(each), one)
        for each in benchmarks
        if each.gate
        for one in each.gate.broken
    ]
    worst = sorted(broken, key=lambda pair: pair[1].now - pair[1].before)[:MAX_LINES]
    header = [locale(key) for key in ("columns.skill", "gate.broken", "columns.without", "gate.now")]
    rows = [
        [skill, _cut(one.text, MAX_CHARACTERS // 2), locale.percent(one.before), locale.percent(one.now)]
        for skill, one in worst
    ]
    return Table(header, rows, (2, 3))


def _brief(lines: Sequence[Line], locale: Locale) -> Bullets:
    """List a few lines. If there are more, skills of which the same is said share one."""
    if len(lines) <= MAX_LINES:
        return Bullets([f"{skill}: {_cut(sentence)}" for skill, sentence in lines])
    skills_of = defaultdict(list)
    for skill, sentence in lines:
        skills_of[sentence].append(skill)
    items = [
        f"{locale.listed(skills, most=MAX_NAMES, separator='; ')}: {_cut(sentence)}"
        for sentence, skills in skills_of.items()
    ]
    if len(items) > MAX_LINES:
        items[MAX_LINES - 1 :] = [locale("decision.more_lines", count=len(items) - MAX_LINES + 1)]
    return Bullets(items)


def _cut(text: str, length: int = MAX_CHARACTERS) -> str:
    return text if len(text) <= length else f"{text[:length]}…"
