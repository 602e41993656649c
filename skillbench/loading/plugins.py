"""Reads the skills of a plugin as one skill, so that a suite which serves them all measures them together."""

from dataclasses import replace
from pathlib import Path

from skillbench.core.skill import MOUNT, Skill
from skillbench.loading.discovery import Layout
from skillbench.loading.findings import Findings
from skillbench.loading.project import portable_name, real
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import find_evals
from skillbench_prompts import render


def read_skill_or_plugin(path: Path, *, without: Path | None = None) -> Skill:
    """Read a skill, or all the skills in a folder. `without` is as for `read_skill`."""
    folder = real(path)
    folders = Layout.around(folder).survey.members_of(folder) if path.is_dir() else []
    if not folders:
        return read_skill(path, without=without)
    evals = without or find_evals(folder)
    members = {}
    findings = Findings(path)
    for member in folders:
        with findings.collecting():
            members[portable_name(member.relative_to(folder))] = read_skill(member, without=evals)
    findings.conclude()
    return replace(_joined(folder, members), evals=evals)


def _joined(folder: Path, members: dict[str, Skill]) -> Skill:
    """Return a skill whose text lists some others, and whose files are theirs."""
    references = {}
    resources: dict[str, bytes] = {}
    for place, skill in members.items():
        for name in ("SKILL.md", *skill.references):
            references[f"{place}/{name}"] = skill.document(name, f"{MOUNT}/{place}")
        resources |= {f"{place}/{name}": data for name, data in skill.resources.items()}
    return Skill(
        folder=folder,
        name=portable_name(Path(folder.name)),
        description="",
        text=render(
            "skill_library", skills=[(skill, f"{MOUNT}/{place}") for place, skill in members.items()]
        ),
        references=references,
        resources=resources,
        warnings=tuple(warning for skill in members.values() for warning in skill.warnings),
        members=members,
    )
