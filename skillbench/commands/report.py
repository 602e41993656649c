"""`report`: recompute a result folder, ours or another tool's."""

from pathlib import Path

from skillbench.commands.paths import PathLike
from skillbench.core.errors import InputError, Problem
from skillbench.locales import get_locale
from skillbench.reports import readme
from skillbench.reports.formats import FORMATS
from skillbench.reports.report import Report, ReportEntry
from skillbench.stats.aggregate import aggregate
from skillbench.workspace.files import write
from skillbench.workspace.history import history_of
from skillbench.workspace.layout import LAYOUT
from skillbench.workspace.reader import read_results


def report(folder: PathLike, /, *, lang: str | None = None, previous: PathLike | None = None) -> Report:
    """Read an iteration, a sweep or a workspace's latest iteration, and leave it untouched.

    `lang` is by default that of the run, and `previous` the iteration before.
    """
    stored = read_results(Path(folder))
    if not any(
        trial.grades or trial.answer or trial.error for each in stored for trial in each.results.trials
    ):
        raise InputError(Problem("There are no verdicts or answers here.", LAYOUT, Path(folder)))
    locale = get_locale(lang or str(stored[0].results.metadata.settings.get("lang", "en")))
    chosen = Path(previous) if previous else None
    entries = []
    for each in stored:
        history = history_of(each.folder, each.results.metadata)
        benchmark = aggregate(each.results, history)
        entries.append(ReportEntry.of(each.folder, each.results, benchmark, history, locale, chosen))
    return Report(entries, locale)


def render(report: Report, format: str) -> str:
    """A report as md, summary, html, json, csv or junit."""
    if format not in FORMATS:
        raise InputError(Problem(f"There is no format {format!r}.", f"Use one of: {', '.join(FORMATS)}."))
    return FORMATS[format](report)


def update_readme(report: Report, file: PathLike) -> None:
    """Put a table of the results between the file's skillbench markers, which are added if it has none."""
    path = Path(file).resolve()
    try:
        write(path, readme.updated(path.read_bytes() if path.exists() else b"", report))
    except ValueError as error:
        raise InputError(Problem(str(error), file=Path(file))) from error
