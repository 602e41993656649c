"""Build the review page: the Benchmark, Outputs and Label views of each entry, and a sweep's overview."""

from collections.abc import Iterable
from pathlib import Path

from skillbench.locales import Locale
from skillbench.reports import sections, sentences
from skillbench.reports.report import Report, ReportEntry
from skillbench.stats.correction import CorrectedLift
from skillbench.viewer import benchmark, labelling, outputs
from skillbench.viewer.page import as_json, compress, page_pieces, render_template, storage_key
from skillbench.viewer.small_pages import document
from skillbench.workspace.feedback import benchmark_id

STYLES = ("benchmark", "outputs", "answer", "labelling")
SCRIPTS = (
    "dom",
    "route",
    "outbox",
    "feedback",
    "highlight",
    "files",
    "verdicts",
    "trial",
    "case",
    "outputs",
    "labelling",
    "review",
)
MESSAGE_SECTIONS = ("page", "outputs", "feedback", "review", "labelling")
"""The sections of the locale that the scripts use."""
COMPRESS_ABOVE_BYTES = 20_000
"""An entry that is larger than this when compressed is stored compressed. A sweep's page holds hundreds."""


def render(report: Report) -> str:
    """Return a report's review page, to be opened as a file."""
    return ReviewPages().render(report)


class ReviewPages:
    """Renders review pages, and caches each entry, since its model's page and the sweep's both show it."""

    def __init__(self) -> None:
        self._blocks: dict[tuple[Path, str | None, CorrectedLift | None], str] = {}

    def render(self, report: Report, *, served: bool = False) -> str:
        """Return a review page. If `served`, it sends feedback to its server instead of only keeping it."""
        return "".join(self.pieces(report, served=served))

    def pieces(self, report: Report, *, served: bool = False) -> list[str]:
        """Return the same page in pieces, since a sweep's is too large to copy."""
        if not report.entries:
            return [document(sections.of_report(report), report.locale)]
        locale = report.locale
        title = locale("sweep.title") if report.sweep else sentences.title(report.benchmarks[0], locale)
        body = render_template(
            "review",
            locale,
            names=[sentences.name(each) for each in report.benchmarks],
            overview=benchmark.overview(report),
        )
        blocks = [self._block(entry, locale) for entry in report.entries]
        data = [("page", as_json(_index(report, served))), *(("entry", block) for block in blocks)]
        return page_pieces(title, body, locale, styles=STYLES, scripts=SCRIPTS, data=data, served=served)

    def _block(self, entry: ReportEntry, locale: Locale) -> str:
        key = entry.folder, entry.results.metadata.model, entry.benchmark.corrected_lift
        if key not in self._blocks:
            content = {
                "benchmark": benchmark.view(entry, locale),
                "labelling": labelling.data(entry),
                **outputs.data(entry, locale),
            }
            block = compress(content)
            self._blocks[key] = block if len(block) > COMPRESS_ABOVE_BYTES else as_json(content)
        return self._blocks[key]


def by_feedback_key(entries: Iterable[ReportEntry]) -> dict[str, list[ReportEntry]]:
    """Group the entries that share a feedback.json, under the key that the page gives that file."""
    by_folder: dict[Path, list[ReportEntry]] = {}
    for entry in entries:
        by_folder.setdefault(entry.folder.resolve(), []).append(entry)
    groups: dict[str, list[ReportEntry]] = {}
    for folder, group in by_folder.items():
        key = _feedback_key(group[0])
        if key in groups:  # One folder is a copy of another.
            key = storage_key(key, str(folder))
        groups[key] = group
    return groups


def _feedback_key(entry: ReportEntry) -> str:
    """Return a key that tells these results from any others, and stays the same if their folder moves."""
    results = entry.results
    if results.metadata.timestamp:
        return storage_key(benchmark_id(results.metadata), results.metadata.skill_hash)
    answers = [trial.answer for trial in results.trials]
    return storage_key(benchmark_id(results.metadata), entry.folder.resolve().name, answers)


def case_names(entries: Iterable[ReportEntry]) -> list[str]:
    """Return the names of the entries' cases, each once."""
    return list(dict.fromkeys(case.eval_name for entry in entries for case in entry.results.cases))


def _index(report: Report, served: bool) -> dict[str, object]:
    """Return the data that the page needs as it opens, and the feedback, which changes between loads."""
    groups = by_feedback_key(report.entries)
    entries = {
        id(entry): {"feedbackKey": key, "model": entry.results.metadata.model if len(group) > 1 else None}
        for key, group in groups.items()
        for entry in group
    }
    return {
        "served": served,
        "messages": {section: report.locale.sections[section] for section in MESSAGE_SECTIONS},
        "entries": [entries[id(entry)] for entry in report.entries],
        "feedback": {key: _feedback_data(group) for key, group in groups.items()},
    }


def _feedback_data(group: list[ReportEntry]) -> dict[str, object]:
    first = group[0]
    metadata = first.results.metadata
    return {
        "benchmark": benchmark_id(metadata),
        "cases": case_names(group),
        "saved": first.feedback.for_page(),
        # Browsers may still hold drafts from earlier releases, under this key.
        "formerKey": storage_key(str(first.folder.resolve()), metadata.timestamp),
    }
