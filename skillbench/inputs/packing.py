"""The files that travel with a skill. Unlike what a model is sent, they include its licence and README."""

from pathlib import Path

from skillbench.inputs.evals import find_evals, find_trigger_files
from skillbench.inputs.findings import Findings
from skillbench.inputs.project import SECRET, is_workspace, portable_name, project_root, walk
from skillbench.inputs.skill import Skill


def own_files(skill: Skill, *, with_evals: bool) -> dict[str, Path]:
    """By relative path. Never hidden files, secrets, caches or workspaces."""
    if skill.filename != "SKILL.md":
        return {"SKILL.md": skill.file}
    files = [file for file in (find_evals(skill.folder), *find_trigger_files(skill.folder)) if file]
    evals = {
        skill.folder / "evals",
        *(file if file.parent == skill.folder else file.parent for file in files),
    }

    def stays_behind(path: Path) -> bool:
        private = path.name.startswith(".") or SECRET.fullmatch(path.name) or path.suffix == ".skill"
        return bool(private) or is_workspace(path) or (path in evals and not with_evals)

    findings = Findings(skill.folder)
    paths = sorted(walk(skill.folder, [project_root(skill.folder)], stays_behind, findings))
    findings.conclude()
    return {portable_name(path.relative_to(skill.folder)): path for path in paths}
