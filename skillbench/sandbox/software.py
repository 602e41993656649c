"""Works out what a sandbox must be shown to run the programs that the user lends it."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from skillbench.core.errors import InputError, Problem
from skillbench_providers.types import Software

NO_SOFTWARE = Software()
NODE_MODULES = "node_modules"
SYSTEM_PROGRAMS = (Path("/bin"), Path("/usr/bin"), Path("/usr/local/bin"))
WHAT_TO_NAME = "Give --software a virtual environment, a conda environment, Node's folder or a node_modules."


def private_paths(hidden: Iterable[Path]) -> list[Path]:
    """List the paths that no command may read: the given ones, and those that are always private."""
    return [path.resolve() for path in (Path.home(), Path.cwd(), Path(tempfile.gettempdir()), *hidden)]


@cache
def find_software(named: tuple[Path, ...], hidden: tuple[Path, ...]) -> Software:
    """Find the software in the named folders. Raise an `InputError` if one has none, or is private."""
    roots = [_installation(folder) for folder in named]
    folders = [needed for root in roots for needed in (root, *_base_python(root))]
    for folder in folders:
        _refuse_private(folder, hidden)
    libraries = [root if root.name == NODE_MODULES else root / "lib" / NODE_MODULES for root in roots]
    return Software(
        folders=tuple(dict.fromkeys(folders)),
        path=tuple(filter(None, map(_program_folder, roots))),
        node_modules=tuple(filter(Path.is_dir, libraries)),
    )


def _installation(folder: Path) -> Path:
    """Return the installation that the user means by a folder."""
    if not folder.is_dir():
        raise InputError(Problem("This is not a folder.", WHAT_TO_NAME, folder))
    is_environment = any((folder.parent / marker).exists() for marker in ("pyvenv.cfg", "conda-meta"))
    if folder.name == ".bin" or (folder.name == "bin" and is_environment):
        return folder.parent
    if _has_programs(folder / "bin"):
        return folder
    packages = folder if folder.name == NODE_MODULES else folder / NODE_MODULES
    if any(packages.glob("*")):
        return packages
    if _program_folder(folder):
        return folder
    raise InputError(Problem("This folder holds no programs.", WHAT_TO_NAME, folder))


def _program_folder(root: Path) -> Path | None:
    return next(filter(_has_programs, (root / "bin", root / ".bin", root)), None)


def _has_programs(folder: Path) -> bool:
    return any(file.is_file() and os.access(file, os.X_OK) for file in folder.glob("*"))


def _base_python(root: Path) -> Iterator[Path]:
    """Yield the folders of the Python that a virtual environment was made from, unless it is the system's."""
    if not (root / "pyvenv.cfg").is_file():
        return
    python = root / "bin" / "python"
    if not python.exists():
        raise InputError(Problem("This environment's Python is gone.", "Create the environment again.", root))
    homes = [link.parent for link in _links_from(python)]
    for line in (root / "pyvenv.cfg").read_text(encoding="utf-8").splitlines():
        name, _, value = line.partition("=")
        if name.strip() == "home":
            homes.append(Path(value.strip()))
    for home in homes:
        if home.resolve() not in (root / "bin", *SYSTEM_PROGRAMS):
            yield from filter(Path.is_dir, (home, home.parent / "lib"))


def _links_from(path: Path) -> Iterator[Path]:
    """Yield each path on the way from a link to the real file."""
    yield path.resolve()
    while path.is_symlink():
        path = Path(os.path.normpath(path.parent / path.readlink()))
        yield path


def _refuse_private(folder: Path, hidden: tuple[Path, ...]) -> None:
    for private in private_paths(hidden):
        if private.is_relative_to(folder.resolve()):
            message = f"Lending this folder would let the model read {private}."
            raise InputError(Problem(message, WHAT_TO_NAME, folder))
