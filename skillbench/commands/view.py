"""`view`: the review page of a result folder, or the editor of a skill's trigger set."""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from skillbench import viewer
from skillbench.commands.paths import PathLike
from skillbench.commands.report import report
from skillbench.core.case import Query
from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import Skill
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_queries
from skillbench.locales import get_locale
from skillbench.reports.report import Report
from skillbench.viewer.review import case_names, notebooks
from skillbench.viewer.server import Letter, Site, listen
from skillbench.workspace.feedback import read_feedback, record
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
    site = (
        TriggerSite(Path(path), lang) if triggers else ReviewSite(report(path, lang=lang, previous=previous))
    )
    if static:
        Path(static).parent.mkdir(parents=True, exist_ok=True)
        write(Path(static), site.page(served=False))
        return
    with listen(site, port) as server:
        on_ready(server.url)
        try:
            server.serve_forever()
        finally:
            if isinstance(site, ReviewSite):
                _refresh_pages(site.edited, Path(path))


def _refresh_pages(edited: set[Path], viewed: Path) -> None:
    """An export from a page that lacks the saved feedback would replace it. A sweep has pages above too."""
    ours = set(filter(model_of, edited))
    above = {viewed, viewed / SWEEP_WORKSPACE, *(folder.parent for folder in ours)} if ours else ()
    for folder in ours | {folder for folder in above if (folder / "sweep.json").is_file()}:
        write(folder / "report.html", viewer.render(report(folder)))


class ReviewSite(Site):
    def __init__(self, report: Report) -> None:
        self._report, self._pages = report, viewer.ReviewPages()
        self._notebooks = notebooks(report.entries)
        self._writing = threading.Lock()
        self.edited: set[Path] = set()

    def page(self, *, served: bool) -> str:
        entries = [replace(entry, feedback=read_feedback(entry.folder)) for entry in self._report.entries]
        return self._pages.render(replace(self._report, entries=entries), served=served)

    def receive(self, letter: Letter) -> None:
        # A tab may outlive its server, and find another's results on the same port.
        entries = self._notebooks.get(letter.notebook, [])
        if letter.edit.case not in (cases := case_names(entries)):
            raise InputError(Problem("The server is showing other results."))
        with self._writing:
            record(entries[0].folder, letter.edit, cases)
            self.edited.add(entries[0].folder)


class TriggerSite(Site):
    def __init__(self, path: Path, lang: str | None) -> None:
        skill = read_skill(path)
        self._page = viewer.trigger_editor(
            skill.name, skill.description, _queries(skill), get_locale(lang or "en")
        )

    def page(self, *, served: bool) -> str:
        return self._page

    def receive(self, letter: Letter) -> None:
        raise InputError(Problem("The server is showing a trigger set."))


def _queries(skill: Skill) -> tuple[Query, ...]:
    """Having none yet is no fault here, where they are written."""
    try:
        return read_queries(skill)
    except InputError as error:
        if [problem.message for problem in error.problems] == ["There are no trigger queries."]:
            return ()
        raise
