"""Writes what a command measured: each model's folder, each iteration's sweep, and the sweep of them all."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import Field, InstanceOf, SkipValidation

from skillbench import viewer
from skillbench.core.results import FORMAT_VERSION, Results
from skillbench.locales import ENGLISH, Locale
from skillbench.reports import markdown
from skillbench.reports.blocks import Section
from skillbench.reports.formats import FORMATS
from skillbench.reports.report import Report, ReportEntry
from skillbench.stats.aggregate import aggregate
from skillbench.viewer import ReviewPages
from skillbench.workspace.files import write, write_json
from skillbench.workspace.history import history_of
from skillbench.workspace.iterations import Iteration
from skillbench.workspace.layout import SWEEP_WORKSPACE
from skillbench.workspace.paths import common_folder
from skillbench.workspace.writer import model_slugs, write_results, write_summary
from skillbench_providers.spend import Spend
from skillbench_providers.types import Frozen


class CommandResult(Frozen):
    """What a command returns that ends in a document of its own."""

    complete: bool = True
    spend: Spend = Spend()
    """What this command alone was billed."""
    report: Path | None = None
    locale: InstanceOf[Locale] = Field(default=ENGLISH, exclude=True, repr=False)
    sections: SkipValidation[Sequence[InstanceOf[Section]]] = Field(exclude=True, repr=False)


C = TypeVar("C", bound=CommandResult)


def write_conclusion(conclusion: C, folder: Path | None, name: str, locale: Locale) -> C:
    """As Markdown, as a page and as JSON."""
    assert folder
    folder.mkdir(parents=True, exist_ok=True)
    conclusion = conclusion.model_copy(update={"report": folder / f"{name}.md", "locale": locale})
    write(folder / f"{name}.md", markdown.document(conclusion.sections))
    write(folder / f"{name}.html", viewer.document(conclusion.sections, locale))
    write_json(
        folder / f"{name}.json", {"format_version": FORMAT_VERSION, **conclusion.model_dump(mode="json")}
    )
    return conclusion


def publish(
    iterations: Sequence[Iteration], results: Sequence[Results], locale: Locale, root: Path | None
) -> tuple[Report, Path]:
    """Each result goes into the iteration at its index. Returns the whole report and its folder."""
    groups: dict[Iteration, list[Results]] = {}
    for iteration, result in zip(iterations, results, strict=True):
        groups.setdefault(iteration, []).append(result)
    pages = ReviewPages()
    reports = [_write_iteration(iteration, group, locale, pages) for iteration, group in groups.items()]
    if len(reports) == 1 and root in (None, iterations[0].workspace.folder):
        return reports[0], iterations[0].folder
    top = root or common_folder([iteration.workspace.folder for iteration in groups]) / SWEEP_WORKSPACE
    top.mkdir(exist_ok=True)
    report = Report([entry for report in reports for entry in report.entries], locale)
    _write_reports(top, report, pages)
    return report, top


def _write_iteration(
    iteration: Iteration, results: Sequence[Results], locale: Locale, pages: ReviewPages
) -> Report:
    slugs, entries = model_slugs([result.metadata.model or "" for result in results]), []
    for slug, result in zip(slugs, results, strict=True):
        folder = iteration.folder / slug if len(slugs) > 1 else iteration.folder
        history = history_of(folder, result.metadata)
        entry = ReportEntry.of(folder, result, aggregate(result, history), history, locale)
        write_results(entry.folder, result, entry.benchmark, slug)
        if len(slugs) > 1:
            write_summary(iteration.folder, entry.benchmark, slug)
            _write_reports(entry.folder, Report([entry], locale), pages)
        entries.append(entry)
    report = Report(entries, locale)
    _write_reports(iteration.folder, report, pages)
    return report


def _write_reports(folder: Path, report: Report, pages: ReviewPages) -> None:
    if [entry.folder for entry in report.entries] != [folder]:
        parts = [Path(os.path.relpath(entry.folder, folder)).as_posix() for entry in report.entries]
        summary = {"format_version": FORMAT_VERSION, "folders": parts, **dict(report.sweep or {})}
        write_json(folder / "sweep.json", summary)
        write(folder / "sweep.csv", FORMATS["csv"](report))
    write(folder / "report.html", pages.render(report))
    write(folder / "report.md", FORMATS["md"](report))
