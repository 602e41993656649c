"""Writes what a command measured: each model's folder, each iteration's sweep, and the sweep of them all."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import Field, InstanceOf, SkipValidation

from skillbench.plans.placing import common_folder
from skillbench.reports import html, markdown
from skillbench.reports.blocks import Section
from skillbench.reports.formats import FORMATS
from skillbench.reports.html import ReviewPages
from skillbench.reports.report import Entry, Report
from skillbench.results import FORMAT_VERSION, Results
from skillbench.words import ENGLISH, Words
from skillbench.workspace.files import write, write_json
from skillbench.workspace.iterations import Iteration
from skillbench.workspace.layout import SWEEP_WORKSPACE
from skillbench.workspace.writer import model_slugs, write_results, write_summary
from skillbench_providers.spend import Spend
from skillbench_providers.types import Frozen


class Conclusion(Frozen):
    """What a command returns that ends in a document of its own."""

    complete: bool = True
    spend: Spend = Spend()
    """What this command alone was billed."""
    report: Path | None = None
    words: InstanceOf[Words] = Field(default=ENGLISH, exclude=True, repr=False)
    sections: SkipValidation[Sequence[InstanceOf[Section]]] = Field(exclude=True, repr=False)


C = TypeVar("C", bound=Conclusion)


def write_conclusion(conclusion: C, folder: Path | None, name: str, words: Words) -> C:
    """As Markdown, as a page and as JSON."""
    assert folder
    folder.mkdir(parents=True, exist_ok=True)
    conclusion = conclusion.model_copy(update={"report": folder / f"{name}.md", "words": words})
    write(folder / f"{name}.md", markdown.document(conclusion.sections))
    write(folder / f"{name}.html", html.document(conclusion.sections, words))
    write_json(
        folder / f"{name}.json", {"format_version": FORMAT_VERSION, **conclusion.model_dump(mode="json")}
    )
    return conclusion


def publish(
    iterations: Sequence[Iteration], results: Sequence[Results], words: Words, root: Path | None
) -> tuple[Report, Path]:
    """Each result goes into the iteration at its index. Returns the whole report and its folder."""
    groups: dict[Iteration, list[Results]] = {}
    for iteration, result in zip(iterations, results, strict=True):
        groups.setdefault(iteration, []).append(result)
    pages = ReviewPages()
    reports = [_write_iteration(iteration, group, words, pages) for iteration, group in groups.items()]
    if len(reports) == 1 and root in (None, iterations[0].workspace.folder):
        return reports[0], iterations[0].folder
    top = root or common_folder([iteration.workspace.folder for iteration in groups]) / SWEEP_WORKSPACE
    top.mkdir(exist_ok=True)
    report = Report([entry for report in reports for entry in report.entries], words)
    _write_reports(top, report, pages)
    return report, top


def _write_iteration(
    iteration: Iteration, results: Sequence[Results], words: Words, pages: ReviewPages
) -> Report:
    slugs, entries = model_slugs([result.metadata.model or "" for result in results]), []
    for slug, result in zip(slugs, results, strict=True):
        entry = Entry.of(iteration.folder / slug if len(slugs) > 1 else iteration.folder, result, words)
        write_results(entry.folder, result, entry.benchmark, slug)
        if len(slugs) > 1:
            write_summary(iteration.folder, entry.benchmark, slug)
            _write_reports(entry.folder, Report([entry], words), pages)
        entries.append(entry)
    report = Report(entries, words)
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
