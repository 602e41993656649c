"""The files that travel with a skill. Unlike what a model is sent, they include its licence and README."""

from pathlib import Path

from skillbench.core.skill import Skill
from skillbench.loading.findings import Findings
from skillbench.loading.project import SECRET, is_workspace, portable_name, project_root, walk
from skillbench.loading.skills import DRAFT
from skillbench.loading.suites import find_evals, find_trigger_files


def own_files(skill: Skill, *, with_evals: bool) -> dict[str, Path]:
    """By relative path. Never hidden files, secrets, caches or workspaces."""
    if not skill.has_folder:
        return {"SKILL.md": skill.file}
    evals = find_evals(skill.folder)
    tests = {
        file if file.parent == skill.folder else file.parent
        for file in (evals, *find_trigger_files(skill.folder))
        if file
    }

    def stays_behind(path: Path) -> bool:
        private = (
            path.name.startswith(".") or SECRET.fullmatch(path.name) or path.suffix in (".skill", ".pyc")
        )
        return (
            bool(private)
            or is_workspace(path)
            or (not with_evals and path in (evals, skill.folder / "evals"))
        )

    findings = Findings(skill.folder)
    paths = sorted(walk(skill.folder, [project_root(skill.folder)], stays_behind, findings))
    findings.conclude()
    named = {portable_name(path.relative_to(skill.folder)): path for path in paths if path != skill.file}
    # Drafts, and what lies among the tests, travel only if the skill speaks of them.
    return {
        name: path
        for name, path in named.items()
        if with_evals or name in skill.text or not (DRAFT.match(name) or any(map(path.is_relative_to, tests)))
    } | {"SKILL.md": skill.file}
