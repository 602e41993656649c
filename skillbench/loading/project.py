"""Finds the bounds of the user's project, and walks its files without those that no model may see."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath

from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits
from skillbench.loading.findings import Findings
from skillbench.loading.reading import once

MARKDOWN = {".md", ".mdx", ".markdown"}
PROSE = {*MARKDOWN, ".txt", ".rst", ".adoc"}
DATA = {".json", ".jsonl", ".yaml", ".yml", ".toml", ".csv", ".tsv", ".xml", ".html"}
SKILL_FOLDERS = {"references", "reference", "scripts", "assets", "examples", "templates"}
EVALS_FOLDERS = ("evals", "eval", "tests")
CASE_FOLDERS = ("tasks", "cases", "graders")
"""Where other tools keep the parts of a suite, beside its eval.yaml."""
SETTINGS_FILE = "skillbench.toml"
MANIFEST = ".claude-plugin/plugin.json"
PROJECT_MARKS = (".git", SETTINGS_FILE, ".claude-plugin")
CACHES = {"node_modules", "__pycache__", "site-packages", "__MACOSX", "Thumbs.db", "desktop.ini"}
SECRET = re.compile(
    r"\.(git|ssh|aws|gnupg|netrc|npmrc|pypirc|envrc|git-credentials)|id_(rsa|ecdsa|ed25519)"
    r"|.*\.env|\.env\.(?!example|sample|template).*",
    re.IGNORECASE,
)
EVALS_FILE = re.compile(
    r"(.*[-_.])?(evals?|triggers?)([-_.].*)?\.(jsonl?|ya?ml)|behavior\.jsonl", re.IGNORECASE
)
RESULTS = re.compile(r"iteration-\d+|with_skill|without_skill|\.skillbench|sweep\.json")


def real(path: Path) -> Path:
    """Resolve a path. Unlike `Path.resolve`, this does not raise on a loop of links."""
    return once(("real", path), lambda: Path(os.path.realpath(path)))


def project_root(folder: Path) -> Path:
    """Return the git root, or else the nearest folder with settings or a plugin, or else the folder."""
    return once(("project", folder), lambda: _marked_folder(real(folder)))


def parents_within(path: Path, root: Path) -> list[Path]:
    """Return the folders above a path, nearest first, as far up as a root."""
    return [folder for folder in path.parents if folder.is_relative_to(root)]


def _marked_folder(folder: Path) -> Path:
    # A home folder that is kept in git is not a project: it holds the private files that we must not send.
    home = real(Path(os.path.expanduser("~")))  # noqa: PTH111 (Path.home raises where there is none)
    above = [each for each in (folder, *folder.parents) if each != home]
    marked = (each for mark in PROJECT_MARKS for each in above if _has_mark(each, mark))
    return next(marked, folder)


def _has_mark(folder: Path, mark: str) -> bool:
    return once(("mark", folder, mark), lambda: (folder / mark).exists())


def confine(path: Path, *roots: Path) -> Path:
    """Resolve a path, and raise `InputError` if it leads outside the roots or to a secret."""
    target = real(path)
    root = next((root for root in roots if target.is_relative_to(root)), None)
    if root is None:
        mend = "Copy the file in, or mark a wider project with `git init` or a skillbench.toml."
        raise InputError(Problem(f"{path} leads outside the project ({roots[0]}).", mend))
    if any(SECRET.fullmatch(part) for part in target.relative_to(root).parts):
        mend = 'Remove it. A made-up one can be given inline, as {"path": …, "content": …}.'
        raise InputError(Problem(f"{path} may hold secrets, so it is never sent.", mend))
    return target


def is_workspace(folder: Path) -> bool:
    """Return whether a folder is where a benchmark keeps its results."""
    # `google-workspace` may well be a skill or a plugin.
    if not folder.is_dir() or (folder / "SKILL.md").is_file() or (folder / MANIFEST).is_file():
        return False
    has_name = folder.name.endswith("-workspace") and not any(folder.glob("skills/*/SKILL.md"))
    return has_name or holds_results(folder)


def holds_results(folder: Path) -> bool:
    """Return whether a folder is, or directly holds, an iteration or an arm of an earlier benchmark."""
    return folder.is_dir() and any(RESULTS.fullmatch(each.name) for each in (folder, *folder.iterdir()))


def is_cache(path: Path) -> bool:
    """Return whether a path is a cache, a folder of dependencies or a virtual environment."""
    return path.name in CACHES or (path / "pyvenv.cfg").is_file()


def holds_no_skills(folder: Path) -> bool:
    """Return whether any skills under a folder are only copies, in a cache, a fixture or a workspace."""
    skipped = folder.name in (".git", ".venv", "venv", "fixtures")
    return skipped or folder.is_symlink() or is_cache(folder) or is_workspace(folder)


def portable_name(path: PurePath) -> str:
    """Return a path as text that is the same on every platform and in every locale."""
    return unicodedata.normalize("NFC", os.fsencode(path.as_posix()).decode(errors="replace"))


def local_path(name: str) -> Path:
    """Return the path that a name from a UTF-8 file has on this file system, whatever the locale."""
    return Path(os.fsdecode(name.replace("\\", "/").replace("\0", "␀").encode()))


def walk(folder: Path, roots: list[Path], skip: Callable[[Path], bool], findings: Findings) -> Iterator[Path]:
    """Yield the files under a folder, except those to skip. A link to a skipped file is an error."""
    # Each folder comes with the real paths of those above it, so that a link back up is not followed.
    pending = [(folder, [real(folder)])]
    seen = 0
    while pending:
        parent, ancestors = pending.pop()
        for path in sorted(parent.iterdir()):
            if is_cache(path) or skip(path):
                continue
            seen += 1
            if seen > limits.FILES or len(ancestors) > limits.NESTING:
                limit = f"{limits.FILES:,} files or {limits.NESTING} levels"
                raise InputError(Problem(f"{folder} is over the limit of {limit}.", "Move some out."))
            with findings.collecting():
                target = (
                    _follow(path, roots, skip, ancestors[0])
                    if path.is_symlink()
                    else ancestors[-1] / path.name
                )
                if path.is_file():
                    yield path
                elif path.is_dir() and target not in ancestors:
                    pending.append((path, [*ancestors, target]))


def _follow(link: Path, roots: list[Path], skip: Callable[[Path], bool], start: Path) -> Path:
    target = confine(link, *roots)
    if not target.exists():
        raise InputError(Problem(f"{link} is a link to nothing.", "Mend or remove it."))
    if any(skip(step) for step in (target, *target.parents) if not start.is_relative_to(step)):
        raise InputError(Problem(f"{link} leads to {target}, which is never sent.", "Remove the link."))
    return target
