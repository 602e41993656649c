"""A sandbox made of Linux namespaces. It begins empty, and gets only what is listed here."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from skillbench.core.errors import InputError, Problem
from skillbench.sandbox import limits
from skillbench.sandbox.outputs import OUTPUT_FOLDERS
from skillbench.sandbox.shell import ENVIRONMENT, SKILL, WORK, Limit, Sandbox, SandboxCommand
from skillbench.sandbox.software import NO_SOFTWARE, NODE_MODULES, private_paths
from skillbench_providers.types import Software

# Only parts of the system are shown, since people keep projects in /usr/src and /opt, and secrets in /etc.
SOFTWARE = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
SETTINGS = (
    *("alternatives", "ld.so.cache", "passwd", "group", "nsswitch.conf", "hosts", "fonts", "mime.types"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "pki/tls/certs", "pki/ca-trust"),
)
SYSTEM = (
    *(Path(prefix, name) for prefix in ("/", "/usr", "/usr/local") for name in SOFTWARE),
    *(Path("/etc", name) for name in SETTINGS),
)
PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
PYTHON_LINKS = "/opt/bin"


class Bubblewrap(Sandbox):
    """Runs commands under `bwrap`, with the system's software mounted read-only."""

    name = "bubblewrap"

    def __init__(self, program: str, hidden: Sequence[Path] = (), software: Software = NO_SOFTWARE) -> None:
        self._program = program
        self._hidden = hidden
        path = ":".join([*map(str, software.path), PYTHON_LINKS, PATH])
        self.engine_environment = {**ENVIRONMENT, **software.variables, "PATH": path}
        shown = [path for path in SYSTEM if path.exists()]
        python = _system_python(shown)
        if not python:  # Use ours, but not its virtual environment, which may be in the project.
            version = f"python{sys.version_info.major}.{sys.version_info.minor}"
            python = Path(sys.base_prefix, "bin", version).resolve()
            shown += [python, python.parent.parent / "lib"]
        covered = dict(_covered(private_paths(hidden), shown))
        empty = [inside for inside, path in covered.items() if path.is_dir()]
        self._system: list[str] = []
        for folder in shown:
            self._system += ["--ro-bind-try", str(folder), str(folder)]
        for inside in empty:
            self._system += ["--tmpfs", inside]
        for inside in covered:
            if inside not in empty:
                self._system += ["--ro-bind", os.devnull, inside]
        # The software may lie in a covered project, which must still be writable when it is mounted.
        self._system += _software_mounts(software)
        for inside in empty:
            self._system += ["--remount-ro", inside]
        for name in ("python3", "python"):
            self._system += ["--symlink", str(python), f"{PYTHON_LINKS}/{name}"]

    def with_software(self, software: Software) -> Sandbox:
        for folder in software.folders:
            if taken := next(filter(folder.is_relative_to, (WORK, SKILL, *OUTPUT_FOLDERS)), None):
                message = f"This folder cannot be lent, because the sandbox has a {taken} of its own."
                raise InputError(Problem(message, "Install the software somewhere else.", folder))
        return Bubblewrap(self._program, self._hidden, software)

    def command_line(self, command: SandboxCommand) -> list[str]:
        network = ("--share-net", "--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf")
        return [
            self._program,
            *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
            *("--as-pid-1", "--die-with-parent", "--new-session", "--hostname", "localhost"),
            *("--proc", "/proc", "--dev", "/dev"),
            *("--size", str(limits.TMP_BYTES), "--tmpfs", "/tmp"),
            *("--size", str(limits.TMP_BYTES), "--tmpfs", "/dev/shm"),
            *self._system,
            *(network if command.network else ()),
            *_mounts("--ro-bind", command.read_only),
            *_mounts("--bind", command.writable),
            *("--chdir", WORK),
            *("--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"),
            *_thread_limit(),
            *command.program,
        ]

    def exceeded_limit(self, pid: int) -> Limit | None:
        with suppress(psutil.Error):
            processes = psutil.Process(pid).children(recursive=True)
            if len(processes) > limits.PROCESSES:
                return "processes"
            if sum(map(_private_memory, processes)) > limits.MEMORY_BYTES:
                return "memory"
        return None


def _system_python(shown: list[Path]) -> Path | None:
    """Return the system's Python, unless it is a link to a place that the sandbox does not show."""
    found = (Path(folder, "python3").resolve() for folder in PATH.split(":"))
    usable = (path for path in found if os.access(path, os.X_OK) and any(map(path.is_relative_to, shown)))
    return next(usable, None)


def _covered(private: list[Path], shown: list[Path]) -> Iterator[tuple[str, Path]]:
    """Yield the name in the sandbox, and the real path, of each private path inside a shown folder."""
    real = {path for path in private if path.exists()}
    for folder in shown:
        within = {path for path in real if folder.resolve() in path.parents}
        for path in sorted(path for path in within if within.isdisjoint(path.parents)):
            yield str(folder / path.relative_to(folder.resolve())), path


def _mounts(option: str, folders: Mapping[str, Path]) -> Iterator[str]:
    """Yield the arguments that mount each folder at its path in the sandbox."""
    for inside, folder in folders.items():
        yield from (option, str(folder), inside)


def _software_mounts(software: Software) -> Iterator[str]:
    for folder in software.folders:
        yield from ("--ro-bind", str(folder), str(folder))
    if software.node_modules:  # Node's `import` ignores NODE_PATH, and looks in each parent of the script.
        yield from ("--symlink", str(software.node_modules[0]), f"/{NODE_MODULES}")


def _thread_limit() -> list[str]:
    """Return a prefix that caps processes and threads between our checks on them.

    Before Linux 5.14 the cap would count all of the user's processes, so there is none.
    """
    kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    usable = kernel >= (5, 14) and shutil.which("prlimit", path=PATH)
    return ["prlimit", f"--nproc={4 * limits.PROCESSES}"] if usable else []


def _private_memory(process: psutil.Process) -> int:
    """Return the bytes of memory that a process does not share with others."""
    try:
        memory = process.memory_info()
    except psutil.Error:
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))
