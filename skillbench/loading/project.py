"""The bounds of the user's project, and which of its files are never for a model's eyes."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath

from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits
from skillbench.loading.findings import Findings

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
    """Like `resolve`, but a loop of links is a path that does not exist rather than an exception."""
    return Path(os.path.realpath(path))


def project_root(folder: Path) -> Path:
    """The git root, else the folder of the nearest `skillbench.toml`, else the folder itself."""
    folder = real(folder)
    # A home folder kept in git is not a project, and holds the very files that the bound protects.
    home = real(Path(os.path.expanduser("~")))  # noqa: PTH111 (Path.home raises where there is none)
    above = [each for each in (folder, *folder.parents) if each != home]
    marked = (each for mark in (".git", "skillbench.toml") for each in above if (each / mark).exists())
    return next(marked, folder)


def confine(path: Path, *roots: Path) -> Path:
    """Where a path really leads, provided that this is inside the project and is no secret."""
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
    if not folder.is_dir() or (folder / "SKILL.md").is_file():  # `google-workspace` may well be a skill.
        return False
    return folder.name.endswith("-workspace") or holds_results(folder)


def holds_results(folder: Path) -> bool:
    """Whether this is an iteration or an arm of an earlier benchmark, or the folder above one."""
    return folder.is_dir() and any(RESULTS.fullmatch(each.name) for each in (folder, *folder.iterdir()))


def is_cache(path: Path) -> bool:
    return path.name in CACHES or (path / "pyvenv.cfg").is_file()


def portable_name(path: PurePath) -> str:
    """The same name whatever the platform and the locale."""
    return unicodedata.normalize("NFC", os.fsencode(path.as_posix()).decode(errors="replace"))


def local_path(name: str) -> Path:
    """A name from a UTF-8 file as the file system spells it, whatever the locale."""
    return Path(os.fsdecode(name.replace("\\", "/").replace("\0", "␀").encode()))


def walk(folder: Path, roots: list[Path], skip: Callable[[Path], bool], findings: Findings) -> Iterator[Path]:
    """The files under a folder. What is skipped cannot come back in through a link."""
    # The trail is where each folder on the way down really is, so that a link back up is not followed.
    pending, seen = [(folder, [real(folder)])], 0
    while pending:
        parent, trail = pending.pop()
        for path in sorted(parent.iterdir()):
            if is_cache(path) or skip(path):
                continue
            if (seen := seen + 1) > limits.FILES or len(trail) > limits.NESTING:
                limit = f"{limits.FILES:,} files or {limits.NESTING} levels"
                raise InputError(Problem(f"{folder} is over the limit of {limit}.", "Move some out."))
            with findings.collecting():
                target = _follow(path, roots, skip, trail[0]) if path.is_symlink() else trail[-1] / path.name
                if path.is_file():
                    yield path
                elif path.is_dir() and target not in trail:
                    pending.append((path, [*trail, target]))


def _follow(link: Path, roots: list[Path], skip: Callable[[Path], bool], start: Path) -> Path:
    target = confine(link, *roots)
    if not target.exists():
        raise InputError(Problem(f"{link} is a link to nothing.", "Mend or remove it."))
    if any(skip(step) for step in (target, *target.parents) if not start.is_relative_to(step)):
        raise InputError(Problem(f"{link} leads to {target}, which is never sent.", "Remove the link."))
    return target
