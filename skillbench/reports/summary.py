"""The short summary of a run, for the page of a CI job or a comment on a pull request."""

from collections import defaultdict
from collections.abc import Sequence

from skillbench.core.results import Unmeasured
from skillbench.reports import overview, sentences, stamps, tables
from skillbench.reports.blocks import Block, Bullets, Section, Strong
from skillbench.reports.decision import decision_sections, has_details
from skillbench.reports.extras import extras
from skillbench.reports.history import brief_history
from skillbench.reports.report import Report
from skillbench.reports.sentences import verdict
from skillbench.stats.sweep import row


def summary(report: Report) -> list[Section]:
    """Return a run's results in brief. A gate's open with its decision, and fold the rest away."""
    if not report.has_gate:
        return _results(report)
    details = (
        [Section(report.locale("decision.details"), [], _results(report))] if has_details(report) else []
    )
    return [*decision_sections(report), *details]


def _results(report: Report) -> list[Section]:
    """Return the verdicts, the gates and the notes of a run, and what it did not measure."""
    locale = report.locale
    benchmarks = report.benchmarks
    if not benchmarks:
        opening = locale("unmeasured.nothing") if report.unmeasured else locale("terminal.unchanged")
        return [Section("skillbench", [opening]), *unmeasured_section(report)]
    if sweep := report.sweep:
        sections = [
            Section(locale("sweep.title"), overview.opening(sweep, benchmarks, locale)),
            overview.lifts(sweep, locale),
            overview.by_model(sweep, locale),
        ]
    else:
        matrix = tables.matrix([row(benchmarks[0])], locale)
        provenance = stamps.provenance(benchmarks, locale)
        sections = [Section("skillbench", [verdict(benchmarks[0], locale), provenance, matrix])]
    sections += unmeasured_section(report)
    for benchmark in benchmarks:
        name = sentences.name(benchmark)
        if corrected := sentences.corrected_lift(benchmark, locale):
            sections.append(Section(f"{locale('corrected.title')}: {name}", [corrected]))
        sections += [Section(f"{extra.title}: {name}", extra.blocks) for extra in extras(benchmark, locale)]
        if any(changes := brief_history(benchmark, locale)):
            sections.append(Section(f"{locale('changes.title')}: {name}", changes))
    said = overview.stops(benchmarks, locale) if report.sweep else []
    if notes := Bullets(sentences.notes_of_all(benchmarks, without=said)):
        sections.append(Section(locale("report.notes"), [notes]))
    return sections


def unmeasured_section(report: Report) -> list[Section]:
    """Return a section on the skills that were not measured, or no section if there are none."""
    if not report.unmeasured:
        return []
    blocks: list[Block] = [Bullets(unmeasured_lines(report.unmeasured))]
    if any(each.leaves_gate_undecided for each in report.unmeasured):
        consequence = "unmeasured.undecided" if report.has_gate else "unmeasured.incomplete"
        blocks.append(Strong(report.locale(consequence), "open"))
    return [Section(report.locale("unmeasured.title"), blocks)]


def unmeasured_lines(unmeasured: Sequence[Unmeasured]) -> list[str]:
    """Give each reason one line, with all the skills that it holds for."""
    skills_of = defaultdict(list)
    for each in unmeasured:
        skills_of[each.reason].append(each.skill)
    return [f"{', '.join(skills)}: {reason}" for reason, skills in skills_of.items()]
