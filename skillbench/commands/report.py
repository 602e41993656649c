"""`report`: recompute a result folder, ours or another tool's."""

from pathlib import Path

from skillbench.commands.formats import FORMATS
from skillbench.commands.paths import PathLike
from skillbench.commands.stored import results_for
from skillbench.core.errors import InputError, Problem
from skillbench.core.results import Results
from skillbench.locales import get_locale
from skillbench.reports import readme
from skillbench.reports.report import Report, ReportEntry
from skillbench.stats.aggregate import aggregate
from skillbench.workspace.files import write
from skillbench.workspace.history import history_of
from skillbench.workspace.layout import LAYOUT
from skillbench.workspace.reader import read_results
from skillbench.workspace.seen_answers import with_seen_answers


def report(folder: PathLike, /, *, lang: str | None = None, previous: PathLike | None = None) -> Report:
    """Read an iteration, a sweep or a workspace's latest iteration, and leave it untouched.

    By default, `lang` is the language of the run, and `previous` is the last comparable iteration.
    """
    stored = read_results(results_for(Path(folder)))
    if not any(_has_content(each.results) for each in stored):
        raise InputError(Problem("There are no verdicts or answers here.", LAYOUT, Path(folder)))
    locale = get_locale(lang or str(stored[0].results.metadata.settings.get("lang", "en")))
    chosen = Path(previous) if previous else None
    entries = []
    for each in stored:
        # Earlier releases did not store the caveats, so they are looked for again.
        results = with_seen_answers(each.folder, each.results)
        history = history_of(each.folder, results.metadata)
        benchmark = aggregate(results, history)
        entries.append(ReportEntry.of(each.folder, results, benchmark, history, locale, chosen))
    return Report(entries, locale)


def _has_content(results: Results) -> bool:
    return results.half_written or any(
        trial.grades or trial.answer or trial.error for trial in results.trials
    )


def render(report: Report, format: str) -> str:
    """Return a report as text, in the format md, summary, html, json, csv or junit."""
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
