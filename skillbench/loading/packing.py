"""Lists the files to copy with a skill. Unlike those that a model is sent, they include its README."""

from pathlib import Path

from skillbench.core.skill import Skill
from skillbench.loading.documents import as_text
from skillbench.loading.findings import Findings
from skillbench.loading.leaks import LeakCheck
from skillbench.loading.other_suites import suites_among
from skillbench.loading.project import SECRET, is_workspace, portable_name, project_root, walk
from skillbench.loading.skills import DRAFT
from skillbench.loading.suites import find_evals, find_trigger_files


def own_files(skill: Skill, *, with_evals: bool) -> dict[str, Path]:
    """Return a skill's files by relative path, without hidden files, secrets, caches and workspaces."""
    if not skill.has_folder:
        return {"SKILL.md": skill.file}
    evals = find_evals(skill.folder)

    def skip(path: Path) -> bool:
        if path.name.startswith(".") or SECRET.fullmatch(path.name) or path.suffix in (".skill", ".pyc"):
            return True
        return is_workspace(path) or (not with_evals and path in (evals, skill.folder / "evals"))

    findings = Findings(skill.folder)
    paths = sorted(walk(skill.folder, [project_root(skill.folder)], skip, findings))
    findings.conclude()
    files = {portable_name(path.relative_to(skill.folder)): path for path in paths if path != skill.file}
    if not with_evals:
        files = _for_publishing(files, skill)
    return files | {"SKILL.md": skill.file}


def _for_publishing(files: dict[str, Path], skill: Skill) -> dict[str, Path]:
    """Leave out reports, and the drafts and test files that the skill does not mention."""
    evals = filter(None, [find_evals(skill.folder), *find_trigger_files(skill.folder)])
    tests = {path if path.parent == skill.folder else path.parent for path in evals}
    tests.update(suites_among(skill, files))
    leaks = LeakCheck(skill.folder)

    def is_wanted(name: str, path: Path) -> bool:
        if name.lower().startswith("readme"):
            return True  # This is where an author publishes results on purpose.
        if name not in skill.text and (DRAFT.match(name) or any(map(path.is_relative_to, tests))):
            return False
        return not leaks.reason(name, as_text(path.read_bytes()) or "")

    return {name: path for name, path in files.items() if is_wanted(name, path)}
