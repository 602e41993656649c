"""The `view` command: show a result folder's review page, or the editor of a skill's trigger queries."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from skillbench import viewer
from skillbench.commands.paths import PathLike
from skillbench.commands.report import report
from skillbench.commands.stored import results_for
from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import Skill
from skillbench.loading.documents import read_document
from skillbench.loading.findings import Findings
from skillbench.loading.formats.queries import QueryFile, query_file
from skillbench.loading.project import confine, project_root
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import find_evals, find_trigger_files
from skillbench.locales import get_locale
from skillbench.reports.report import Report
from skillbench.viewer.review import by_feedback_key, case_names
from skillbench.viewer.server import App, SaveRequest, listen
from skillbench.workspace.feedback import Feedback, save_feedback
from skillbench.workspace.files import write
from skillbench.workspace.layout import SWEEP_WORKSPACE
from skillbench.workspace.reader import model_of

PORT = 3117


def view(
    path: PathLike,
    /,
    *,
    static: PathLike | None = None,
    triggers: bool = False,
    port: int = PORT,
    lang: str | None = None,
    previous: PathLike | None = None,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Serve the page on loopback until interrupted, or write it to the file `static` and return.

    `path` is a result folder or, with `triggers`, a skill. `on_ready` is given the server's address.
    """
    app = TriggerApp(Path(path), lang) if triggers else ReviewApp(report(path, lang=lang, previous=previous))
    if static:
        Path(static).parent.mkdir(parents=True, exist_ok=True)
        write(Path(static), app.page(served=False))
        return
    with listen(app, port) as server:
        on_ready(server.url)
        try:
            server.serve_forever()
        finally:
            if isinstance(app, ReviewApp):
                _refresh_pages(app.edited, results_for(Path(path)))


def _refresh_pages(edited: set[Path], viewed: Path) -> None:
    """Rewrite report.html in the edited folders and their sweeps, so that it shows the saved feedback."""
    ours = set(filter(model_of, edited))
    if not ours:
        return
    above = {viewed, viewed / SWEEP_WORKSPACE, *(folder.parent for folder in ours)}
    sweeps = {folder for folder in above if (folder / "sweep.json").is_file()}
    for folder in ours | sweeps:
        write(folder / "report.html", viewer.render(report(folder)))


class ReviewApp(App):
    """Shows a report's review page, and saves its feedback into the result folders."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._pages = viewer.ReviewPages()
        self._entries_by_key = by_feedback_key(report.entries)
        self.edited: set[Path] = set()

    def page(self, *, served: bool) -> str:
        entries = [entry.with_saved_feedback() for entry in self._report.entries]
        return self._pages.render(replace(self._report, entries=entries), served=served)

    def save(self, request: SaveRequest) -> Feedback:
        entries = self._entries_by_key.get(request.key, [])
        cases = case_names(entries)
        if not entries or not request.edits.is_about(cases):
            raise InputError(Problem("The server is showing other results."))
        folder = entries[0].folder
        saved = save_feedback(folder, request.edits, cases)
        self.edited.add(folder)
        return saved


class TriggerApp(App):
    """Shows the editor of a skill's trigger queries, which saves nothing."""

    def __init__(self, path: Path, lang: str | None) -> None:
        skill = read_skill(path)
        locale = get_locale(lang or "en")
        self._page = viewer.trigger_editor(skill.name, skill.description, _read_query_files(skill), locale)

    def page(self, *, served: bool) -> str:
        return self._page

    def save(self, request: SaveRequest) -> Feedback:
        raise InputError(Problem("The server is showing trigger queries, and takes no feedback."))


def _read_query_files(skill: Skill) -> list[QueryFile]:
    """Read the skill's queries. An empty or contradictory set is allowed, since the editor can mend it."""
    findings = Findings(skill.folder)
    files = []
    for path in filter(None, [find_evals(skill.folder), *find_trigger_files(skill.folder)]):
        with findings.collecting():
            confine(path, project_root(skill.folder))
            files.append(query_file(read_document(path), path, replace(findings, file=path)))
    findings.conclude()
    return files
