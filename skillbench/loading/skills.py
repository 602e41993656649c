"""Finds skills, and reads the files of each that a model may see."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import SCRIPT, Skill
from skillbench.loading import limits
from skillbench.loading.discovery import own_suites
from skillbench.loading.documents import as_text, read_bytes, require_text
from skillbench.loading.findings import Findings
from skillbench.loading.frontmatter import linked_paths, quoted_paths, read_frontmatter, spec_violations
from skillbench.loading.leaks import LeakCheck
from skillbench.loading.links import LinkedFiles
from skillbench.loading.other_suites import without_other_suites
from skillbench.loading.project import (
    CASE_FOLDERS,
    DATA,
    EVALS_FILE,
    EVALS_FOLDERS,
    MARKDOWN,
    PROSE,
    SECRET,
    SKILL_FOLDERS,
    confine,
    holds_no_skills,
    is_workspace,
    portable_name,
    project_root,
    real,
    walk,
)
from skillbench.loading.reading import reading
from skillbench.loading.suites import unusual_evals
from skillbench.loading.survey import bundled_in

# These files are written for people rather than for the agent, and often list the assertions.
ABOUT_THE_SKILL = re.compile(
    r"(readme|changelog|licen[cs]e|contributing|benchmarks?|evals?|evaluations?|grading)([-_.].*)?"
    r"|(results?|tests?|fixtures|test[-_]?(data|cases|results))(\..*)?|skillbench\.toml",
    re.IGNORECASE,
)
DRAFT = re.compile(r"SKILL[-_. ]")
"""Another version of the skill, such as SKILL-v2.md or SKILL.md.bak."""


def find_skills(paths: Iterable[Path], *, has_cases: bool = False) -> list[Path]:
    """Find the skills at or under some paths, each once. A path that holds none is an error.

    If the command `has_cases` of its own, a skill that is named needs no evals, and is all that is meant.
    """
    findings = Findings()
    skills: dict[Path, Path] = {}
    for path in paths:
        here = replace(findings, file=path)
        with here.collecting():
            is_one = path.is_file() or (has_cases and (path / "SKILL.md").is_file())
            if not path.exists():
                here.error("There is no such file or folder.", "Check the path.")
            elif not (found := [path] if is_one else list(search(path))):
                here.error("No skill was found here.", "Name a folder that holds a SKILL.md, at any depth.")
            else:
                for skill in found:
                    skills.setdefault(real(skill.parent if skill.name == "SKILL.md" else skill), skill)
    findings.conclude()
    return list(skills.values())


def is_tree(paths: Sequence[Path]) -> bool:
    """Return whether some paths may hold several skills."""
    if len(paths) > 1:
        return True
    (path,) = paths
    return path.is_dir() and (not (path / "SKILL.md").exists() or bool(bundled_in(path, is_top=True)))


def search(tree: Path) -> Iterator[Path]:
    """Yield the folders of the skills in a tree, but not their copies in caches, fixtures or workspaces."""
    pending = [tree]
    while pending:
        folder = pending.pop()
        if (folder / "SKILL.md").is_file():
            if folder != tree and folder.is_symlink():
                confine(folder, project_root(tree))
            yield folder
            # Whatever is below belongs to this skill, but a bundle also has skills of its own.
            pending += filter(Path.is_dir, bundled_in(folder, is_top=folder == tree))
        elif folder == tree or not holds_no_skills(folder):
            pending += sorted((each for each in folder.iterdir() if each.is_dir()), reverse=True)


@reading()
def read_skill(path: Path, *, without: Path | None = None) -> Skill:
    """Read a skill's folder, or a single Markdown file.

    `without` names the evals that it will be run on, if they are not those that are found. They are left
    out of the skill, with the subfolder that holds them and any file that gives their assertions away.
    """
    findings = Findings(path)
    with findings.collecting():
        skill = _read_main_file(path / "SKILL.md" if path.is_dir() else path)
        findings = replace(findings, file=skill.file)
        findings.warnings.extend(spec_violations(skill))
        without = without or unusual_evals(skill.folder)
        if skill.has_folder:
            skill = _with_files(skill, without, findings)
        skill = _with_linked_files(skill, without, findings)
    warnings = findings.conclude()
    skill = without_other_suites(replace(skill, warnings=warnings, evals=without))
    return LeakCheck(skill.folder, without).screen(skill)


def _read_main_file(file: Path) -> Skill:
    if not file.is_file() or file.suffix.lower() not in MARKDOWN:
        mend = "Name a folder that holds a SKILL.md, or a Markdown file."
        raise InputError(Problem("There is no skill here.", mend, file))
    folder = real(file.parent)
    confine(file, project_root(folder))
    text = require_text(read_bytes(file, limits.SKILL_FILE_BYTES), file)
    if not text.strip():
        raise InputError(Problem("The skill is empty.", "Write its instructions.", file))
    fields = read_frontmatter(text, file)
    name = fields.get("name") or portable_name(Path(folder.name if file.name == "SKILL.md" else file.stem))
    return Skill(
        folder,
        name,
        fields.get("description", ""),
        text,
        {},
        {},
        filename=file.name,
        argument_names=tuple(re.findall(r"\w+", fields.get("arguments", ""))),
    )


@dataclass(frozen=True)
class _WithheldPaths:
    """Tells, by name and place, which paths in a skill's folder are not part of the skill."""

    folder: Path
    instructions: str
    links: list[Path]
    evals: Path | None

    def __call__(self, path: Path) -> bool:
        if path.name.startswith(".") or SECRET.fullmatch(path.name) or self._holds_evals(path):
            return True
        if path.parent == self.folder and DRAFT.match(path.name):
            return portable_name(Path(path.name)) not in self.instructions
        if path.parent == self.folder and ABOUT_THE_SKILL.fullmatch(path.name):
            return not any(link.is_relative_to(path) for link in self.links)
        return is_workspace(path)

    def _holds_evals(self, path: Path) -> bool:
        if path.parent == self.folder and (
            path.name.lower() in EVALS_FOLDERS or EVALS_FILE.fullmatch(path.name)
        ):
            return True
        if path.parent == self.folder and path.name in CASE_FOLDERS and any(self.folder.glob("eval.y*ml")):
            return True
        if self.evals and path == self.evals.parent:
            return path.name not in SKILL_FOLDERS
        is_suite = path == self.evals or path in own_suites(self.folder)[:1]
        return is_suite or path.name.lower() == "evals" or path.name == "evals.json"


def _with_files(skill: Skill, without: Path | None, findings: Findings) -> Skill:
    """Add the references and resources in the skill's folder."""
    links = [skill.folder / link for link in (*linked_paths(skill.text), *quoted_paths(skill.text))]
    withheld = _WithheldPaths(skill.folder, skill.text, links, without and real(without))
    paths = list(walk(skill.folder, [project_root(skill.folder)], withheld, findings))
    if (size := sum(path.stat().st_size for path in paths)) > limits.SKILL_BYTES:
        message = (
            f"The skill's files have {size:,} bytes, over the limit of {limits.SKILL_BYTES // limits.MB} MB."
        )
        raise InputError(Problem(message, "Move the largest out."))
    main_files = (skill.file, skill.folder / "SKILL.md")
    named = {portable_name(path.relative_to(skill.folder)): path for path in paths if path not in main_files}
    references: dict[str, str] = {}
    resources: dict[str, bytes] = {}
    for name, path in sorted(named.items()):
        with findings.collecting():
            content = _content(name, path, skill.text)
            if isinstance(content, str):
                references[name] = content
            else:
                resources[name] = content
    _warn_of_links(skill, links, paths, findings)
    return replace(skill, references=references, resources=resources)


def _with_linked_files(skill: Skill, without: Path | None, findings: Findings) -> Skill:
    """Add the files that the skill points to elsewhere in its project."""
    linked = LinkedFiles(skill, without and real(without), findings)
    linked.follow()
    references = dict(skill.references)
    resources = dict(skill.resources)
    for name, path in sorted(linked.files.items()):
        data = path.read_bytes()
        text = as_text(data)
        is_script = SCRIPT.match(name)
        if path.suffix.lower() in PROSE and not is_script:
            references[name] = text or data.decode(errors="replace")
        elif text is not None and path.suffix.lower() in DATA and not is_script:
            references[name] = text
        else:
            resources[name] = data if text is None or path.suffix == ".pdf" else text.encode()
    return replace(skill, references=references, resources=resources, links=linked.links)


def _content(name: str, path: Path, instructions: str) -> str | bytes:
    """Read a file as text if it is a reference, and as bytes if it is a resource."""
    data = path.read_bytes()
    suffix = path.suffix.lower()
    top = name.partition("/")[0]
    if suffix in PROSE and top != "scripts":
        return require_text(data, path)
    if suffix == ".pdf" or (text := as_text(data)) is None:
        return data
    is_document = top in ("references", "reference") or (suffix in DATA and name in instructions)
    # Encoding the text again drops CRLF, with which a script would not run and the skill's hash would differ.
    return text if is_document and top != "scripts" else text.encode()


def _warn_of_links(skill: Skill, links: list[Path], sent: list[Path], findings: Findings) -> None:
    # A path in backticks may well be an example, or a file that the skill tells the model to write.
    real_links = [skill.folder / link for link in linked_paths(skill.text)]
    for link in dict.fromkeys(links):
        name = portable_name(link.relative_to(skill.folder))
        if not os.path.exists(link):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            if link in real_links:
                findings.warn(f"The link to {name} is dead.", "Add the file, or mend the link.")
        elif link.is_file() and not name.startswith("../") and link not in sent and real(link) not in sent:
            mend = "If the skill needs it, move it to references/."
            findings.warn(f"{name} is linked, but is not sent as part of the skill.", mend)
