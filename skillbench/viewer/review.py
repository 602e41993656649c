"""The review page: a Benchmark view and an Outputs view of each entry, and an overview of a sweep."""

from collections.abc import Iterable
from pathlib import Path

from skillbench.locales import Locale
from skillbench.reports import sections, sentences
from skillbench.reports.report import Report, ReportEntry
from skillbench.viewer import benchmark, outputs
from skillbench.viewer.page import as_json, fill, packed, page, storage_key
from skillbench.viewer.plain import document

STYLES = ("benchmark", "outputs", "answer")
SCRIPTS = ("dom", "route", "feedback", "highlight", "files", "verdicts", "trial", "case", "cases", "review")
SPOKEN_BY_SCRIPTS = ("page", "outputs", "feedback", "review")
PACK_ABOVE_BYTES = 20_000
"""For one entry, once packed. A sweep's page holds hundreds, and a browser reads them all at the start."""


def render(report: Report) -> str:
    return ReviewPages().render(report)


class ReviewPages:
    """Sets each entry once, however many pages show it: its model's, its iteration's and the sweep's."""

    def __init__(self) -> None:
        self._blocks: dict[tuple[Path, str | None], str] = {}

    def render(self, report: Report, *, served: bool = False) -> str:
        """A page that is `served` sends feedback to its server. Any other keeps it in the browser."""
        if not report.entries:
            return document(sections.of_report(report), report.locale)
        locale, first = report.locale, report.benchmarks[0]
        title = locale("sweep.title") if report.sweep else sentences.title(first, locale)
        body = fill(
            "review",
            locale,
            names=[sentences.name(each) for each in report.benchmarks],
            overview=benchmark.overview(report),
        )
        blocks = [self._block(entry, locale) for entry in report.entries]
        data = [("page", as_json(_index(report, served))), *(("entry", block) for block in blocks)]
        return page(title, body, locale, styles=STYLES, scripts=SCRIPTS, data=data, served=served)

    def _block(self, entry: ReportEntry, locale: Locale) -> str:
        key = entry.folder, entry.results.metadata.model
        if key not in self._blocks:
            content = {"benchmark": benchmark.view(entry, locale), **outputs.data(entry, locale)}
            block = packed(content)
            self._blocks[key] = block if len(block) > PACK_ABOVE_BYTES else as_json(content)
        return self._blocks[key]


def notebooks(entries: Iterable[ReportEntry]) -> dict[str, list[ReportEntry]]:
    """The entries that share each feedback.json, by a key that no other iteration has."""
    by_folder: dict[Path, list[ReportEntry]] = {}
    for entry in entries:
        by_folder.setdefault(entry.folder.resolve(), []).append(entry)
    return {
        storage_key(str(folder), group[0].results.metadata.timestamp): group
        for folder, group in by_folder.items()
    }


def case_names(entries: Iterable[ReportEntry]) -> list[str]:
    return list(dict.fromkeys(case.eval_name for entry in entries for case in entry.results.cases))


def _index(report: Report, served: bool) -> dict[str, object]:
    """What the page needs at once, and what changes between two loads of it."""
    books = notebooks(report.entries)
    places = {
        id(entry): {"notebook": key, "model": entry.results.metadata.model if len(group) > 1 else None}
        for key, group in books.items()
        for entry in group
    }
    return {
        "served": served,
        "words": {section: report.locale.sections[section] for section in SPOKEN_BY_SCRIPTS},
        "entries": [places[id(entry)] for entry in report.entries],
        "notebooks": {
            key: {
                "cases": case_names(group),
                "stored": group[0].feedback.model_dump(mode="json", exclude_unset=True),
            }
            for key, group in books.items()
        },
    }
