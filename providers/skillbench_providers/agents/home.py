"""The temporary folder that replaces the user's own configuration during one run."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from skillbench_providers.agents.session import SessionPart, joined_log, make_private_folder
from skillbench_providers.errors import Rejected
from skillbench_providers.types import WorkingDirectory

SKILL_FOLDER = re.compile(r"(?<![\w.~/<-])/skill(?![\w-]|\.\w)")
# The CLIs' sandboxes mount over these names in the working folder, and can leave them behind, empty.
MOUNT_POINTS = (".claude/.cc-writes", ".claude", ".codex", ".agents", ".aws", ".git")


@dataclass(frozen=True)
class TemporaryHome:
    """Holds the configuration, the installed skills and the temporary files of one run."""

    root: Path
    workdir: WorkingDirectory
    """Where the agent works. A call without tools gets an empty folder."""
    earlier_log: str = ""
    """The CLI's log of the conversation that this run continues."""

    @property
    def config(self) -> Path:
        """The folder that takes the place of `~/.claude` or `~/.codex`."""
        return self.root / "config"

    @property
    def skills(self) -> Path:
        return self.config / "skills"

    @property
    def temp(self) -> Path:
        return self.root / "tmp"

    @property
    def commands(self) -> Path:
        """The folder that holds the mock commands."""
        return self.root / "bin"

    @property
    def trace(self) -> Path:
        """The file in which the programs in `commands` list their calls."""
        return self.temp / ".commands"

    @property
    def _command_folders(self) -> list[Path]:
        return [self.commands] if self.workdir.commands else []

    @property
    def lent(self) -> list[Path]:
        """The folders that the agent can read but not change, besides the system's."""
        return [self.skills, *self._command_folders, *self.workdir.software.folders]

    @property
    def shell_variables(self) -> dict[str, str]:
        """The variables that let the agent's shell find the programs that it is lent.

        The CLI itself must not have them, or it would take a mock for its own `git` or `node`.
        """
        if not (first := [*self._command_folders, *self.workdir.software.path]):
            return {}
        path = os.pathsep.join([*map(str, first), os.environ.get("PATH", os.defpath)])
        trace = {self.workdir.trace_variable: str(self.trace)} if self.workdir.trace_variable else {}
        return {"PATH": path, **trace, **self.workdir.software.variables}

    @property
    def env(self) -> dict[str, str]:
        """The variables that send a program's temporary files into this home."""
        return dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.temp))

    @property
    def hidden(self) -> list[Path]:
        """The folders that the agent must not read, which include those of other trials.

        Only the outermost are listed, because the CLI names each one to the model.
        """
        temporary = (Path(tempfile.gettempdir()), self.workdir.folder.parent)
        paths = {path.resolve() for path in (Path.home(), *temporary, *self.workdir.hidden)}
        return sorted(path for path in paths if paths.isdisjoint(path.parents))

    def locate_skill(self, instructions: str) -> str:
        """Replace `/skill` in the instructions with the folder where the first skill is installed."""
        first = next(iter(self.workdir.skills), None)
        return _located(instructions, self.skills / first) if first else instructions

    def write(self, name: str, content: str | bytes) -> str:
        """Write a file into the configuration folder, and return its path."""
        path = self.config / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        return str(path)


@contextmanager
def temporary_home(
    workdir: WorkingDirectory | None = None, session: Sequence[SessionPart] = ()
) -> Iterator[TemporaryHome]:
    """Make a home with the working directory's skills installed, and remove it afterwards."""
    root = make_private_folder(session[-1].home if session else None, prefix="sb-")
    try:
        workdir = workdir or WorkingDirectory(folder=root / "workdir")
        workdir = workdir.model_copy(update={"folder": workdir.folder.resolve()})
        home = TemporaryHome(root, workdir, joined_log(session, root, workdir.folder))
        for folder in (home.skills, home.temp, home.workdir.folder):
            folder.mkdir(parents=True, exist_ok=True)
        for skill, source in workdir.skills.items():
            _install(source, home.skills, skill)
        if workdir.commands:
            shutil.copytree(workdir.commands, home.commands)
        with _restored_on_failure(home.workdir.folder, root):
            yield home
    finally:
        # Unlike `rmtree`, this also removes the folders that the agent has made read-only.
        with tempfile.TemporaryDirectory(dir=root.parent, ignore_cleanup_errors=True) as trash:
            root.rename(Path(trash, root.name))


def _install(source: Path, skills: Path, name: str) -> None:
    """Copy a skill into the CLI's folder of skills, and make `/skill` in its Markdown mean that copy."""
    if (skills / name).resolve().parent != skills:
        raise Rejected(f"{name!r} cannot be the name of a skill's folder")
    # With a manifest, the folder would load as a plugin, whose programs run outside the sandbox.
    manifests = shutil.ignore_patterns(".claude-plugin", ".codex-plugin")
    shutil.copytree(source, skills / name, symlinks=True, ignore=manifests)
    for file in (skills / name).rglob("*.md"):
        if file.is_file() and SKILL_FOLDER.search(text := file.read_bytes().decode(errors="surrogateescape")):
            file.unlink()  # It may be read-only, or a link to the user's own.
            file.write_bytes(_located(text, skills / name).encode(errors="surrogateescape"))


def _located(text: str, skill: Path) -> str:
    return SKILL_FOLDER.sub(lambda _: skill.as_posix(), text)


@contextmanager
def _restored_on_failure(folder: Path, spare: Path) -> Iterator[None]:
    """Put the folder back as it was if the run fails, so that a retry finds no half-made files."""
    inputs = shutil.copytree(folder, spare / "inputs", symlinks=True)
    try:
        yield
    except BaseException:
        shutil.move(folder, spare / "spoilt")
        shutil.move(inputs, folder)
        raise
    for name in MOUNT_POINTS:
        with suppress(OSError):
            (folder / name).rmdir()
