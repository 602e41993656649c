"""Writes what a command measured: each model's folder, each iteration's sweep, and the sweep of them all."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from skillbench import viewer
from skillbench.core.encoding import as_json
from skillbench.core.observer import Observer
from skillbench.core.results import FORMAT_VERSION, Results
from skillbench.planning.plan import Plan, by_workspace
from skillbench.reports import markdown, sections, spreadsheet
from skillbench.reports.report import Report, ReportEntry
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import CommandResult, Outcome
from skillbench.workspace.commits import checked_out
from skillbench.workspace.files import write, write_json
from skillbench.workspace.iterations import Iteration, next_free_folder
from skillbench.workspace.layout import SWEEP_WORKSPACE
from skillbench.workspace.ledger import Ledger
from skillbench.workspace.overwriting import would_lose_results
from skillbench.workspace.paths import common_folder
from skillbench.workspace.recency import mark_written
from skillbench.workspace.repeats import repeated_iteration
from skillbench.workspace.skill_versions import skill_texts
from skillbench.workspace.writer import model_slugs, write_benchmark, write_plan, write_results, write_summary

SWEEP_FILES = ("report.md", "report.html", "sweep.csv")

Result = TypeVar("Result", bound=CommandResult)


def place_results(
    plans: Sequence[Plan], results: Sequence[Results], context: RunContext[Any]
) -> list[tuple[Path, Results]]:
    """Pair the results of each plan with the folder that they go into."""
    by_plan = dict(zip(plans, results, strict=True))
    placed = {}
    for workspace, group in by_workspace(plans).items():
        skill = group[0].arms[0].skill
        skill_files = skill_texts(skill) if skill else {}
        measured = [replace(by_plan[plan], skill_files=skill_files) for plan in group]
        iteration, measured = _choose_iteration(context.iterations[workspace], measured, context.observer)
        context.iterations[workspace] = iteration
        commit, dirty = checked_out(skill.folder, _result_places(plans)) if skill else (None, None)
        stamp = {
            "iteration": iteration.number,
            "timestamp": iteration.marker.begun,
            "commit": commit,
            "dirty": dirty,
        }
        for plan, slug, each in zip(group, _slugs(group), measured, strict=True):
            folder = iteration.folder / slug if len(group) > 1 else iteration.folder
            placed[plan] = folder, replace(each, metadata=each.metadata.model_copy(update=stamp))
    return [placed[plan] for plan in plans]


def _choose_iteration(
    iteration: Iteration, results: list[Results], observer: Observer
) -> tuple[Iteration, list[Results]]:
    """Return the iteration that some results belong in, and the results as it is to hold them."""
    if repeat := repeated_iteration(iteration, results):
        iteration.discard_if_empty()
        observer.announced(f"Nothing has changed since {repeat[0].folder}, so no iteration is added.")
        return repeat
    if would_lose_results(iteration.folder, results):
        successor = iteration.successor()
        observer.announced(
            f"{iteration.folder} holds other answers or grades, so these go into {successor.folder.name}."
        )
        return successor, results
    return iteration, results


def _result_places(plans: Sequence[Plan]) -> list[Path]:
    """Return every folder that the command may write results into."""
    workspaces = list(by_workspace(plans))
    return [*workspaces, plans[0].options.workspace or common_folder(workspaces) / SWEEP_WORKSPACE]


def write_outcome(plans: Sequence[Plan], entries: Sequence[ReportEntry], context: RunContext[Any]) -> Outcome:
    by_plan = dict(zip(plans, entries, strict=True))
    pages = viewer.ReviewPages()
    groups = by_workspace(plans)
    for workspace, group in groups.items():
        own = Report([by_plan[plan] for plan in group], context.locale)
        _write_iteration(context.iterations[workspace], own, _slugs(group), pages)

    report = Report(entries, context.locale, context.unmeasured)
    root = plans[0].options.workspace
    if len(groups) == 1 and root in (None, plans[0].workspace):
        top = context.iterations[plans[0].workspace].folder
    else:
        top = root or common_folder(list(groups)) / SWEEP_WORKSPACE
        top.mkdir(exist_ok=True)
        _keep_earlier_sweep(top, report)
        _write_sweep(top, report)
        _write_reports(top, report, pages)
    _finish_iterations(by_plan, context)
    return Outcome(
        benchmarks=report.benchmarks,
        sweep=report.sweep,
        unmeasured=tuple(context.unmeasured),
        spend=context.spend,
        broken_calls=context.pool.broken_calls,
        folder=top,
        report=report,
    )


def write_document(result: Result, folder: Path, name: str) -> Result:
    """Write a command's own document as Markdown, as a page and as JSON."""
    result = result.model_copy(update={"report": folder / f"{name}.md"})
    write(folder / f"{name}.md", markdown.document(result.sections))
    write(folder / f"{name}.html", viewer.document(result.sections, result.locale))
    write_json(folder / f"{name}.json", {"format_version": FORMAT_VERSION, **result.model_dump(mode="json")})
    return result


def _slugs(plans: Sequence[Plan]) -> list[str]:
    return model_slugs([plan.model.name for plan in plans])


def _write_iteration(
    iteration: Iteration, report: Report, slugs: Sequence[str], pages: viewer.ReviewPages
) -> None:
    folder = iteration.folder
    is_sweep = len(slugs) > 1
    mark_written(iteration)
    if is_sweep:  # This comes first, so that a reader can tell if a model's folder was never written.
        _write_sweep(folder, report)
        for entry in report.entries:
            write_plan(entry.folder, entry.results)
    for entry, slug in zip(report.entries, slugs, strict=True):
        if iteration.marker.finished:  # The command repeated it, so its trials are there already.
            write_benchmark(entry.folder, entry.benchmark, slug)
        else:
            write_results(entry.folder, entry.results, entry.benchmark, slug)
        Ledger(iteration.workspace).add(iteration, entry.results, entry.benchmark.lift)
        if is_sweep:
            write_summary(folder, entry.benchmark, slug)
            _write_reports(entry.folder, Report([entry], report.locale), pages)
    _write_reports(folder, report, pages)


def _write_sweep(folder: Path, report: Report) -> None:
    index = {"format_version": FORMAT_VERSION, "folders": _relative_folders(report, folder)}
    write_json(folder / "sweep.json", index | dict(report.sweep or {}))
    write(folder / "sweep.csv", spreadsheet.render(report))


def _write_reports(folder: Path, report: Report, pages: viewer.ReviewPages) -> None:
    write(folder / "report.html", *pages.pieces(report))
    write(folder / "report.md", sections.render(report))


def _relative_folders(report: Report, start: Path) -> list[str]:
    return [Path(os.path.relpath(entry.folder, start)).as_posix() for entry in report.entries]


def _keep_earlier_sweep(top: Path, report: Report) -> None:
    """Copy the reports of an earlier sweep to `sweep-N`, unless this one only continues it."""
    try:
        earlier = json.loads((top / "sweep.json").read_bytes())
        folders = list(earlier["folders"])
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return
    if folders == json.loads(as_json(_relative_folders(report, top))):
        return
    archive = next_free_folder(top, "sweep")
    archive.mkdir()
    for name in SWEEP_FILES:
        if (top / name).exists():
            shutil.copy2(top / name, archive / name)
    write_json(archive / "sweep.json", earlier | {"folders": [f"../{folder}" for folder in folders]})


def _finish_iterations(entries: Mapping[Plan, ReportEntry], context: RunContext[Any]) -> None:
    """Leave open only the iterations that are incomplete, and that running again could complete."""
    still_open = {
        plan.workspace
        for plan, entry in entries.items()
        if not entry.benchmark.complete and entry.results.can_go_on
    }
    # Under --fresh, the command that goes on with one skill must not draw the others anew.
    if still_open and any(plan.options.fresh for plan in entries):
        return
    for workspace in {plan.workspace for plan in entries} - still_open:
        context.iterations[workspace].finish()
