"""A sandbox made of Linux namespaces. It begins empty, and gets only what is listed here."""

import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from skillbench.sandbox import limits
from skillbench.sandbox.shell import ENVIRONMENT, WORK, Limit, Sandbox, SandboxCommand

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
    engine_environment = {**ENVIRONMENT, "PATH": f"{PYTHON_LINKS}:{PATH}"}

    def __init__(self, program: str, hidden: Iterable[Path] = ()) -> None:
        self._program = program
        shown = [path for path in SYSTEM if path.exists()]
        python = _system_python(shown)
        if not python:  # Use ours, but not its virtual environment, which may be in the project.
            version = f"python{sys.version_info.major}.{sys.version_info.minor}"
            python = Path(sys.base_prefix, "bin", version).resolve()
            shown += [python, python.parent.parent / "lib"]
        private = [Path.home(), Path.cwd(), Path(tempfile.gettempdir()), *hidden]
        self._system = [
            *(word for path in shown for word in ("--ro-bind-try", str(path), str(path))),
            *_mounts_that_hide(private, shown),
            *("--symlink", str(python), f"{PYTHON_LINKS}/python3"),
            *("--symlink", str(python), f"{PYTHON_LINKS}/python"),
        ]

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
            *(
                word
                for inside, path in command.read_only.items()
                for word in ("--ro-bind", str(path), inside)
            ),
            *("--bind", str(command.folder), WORK, "--chdir", WORK),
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


def _mounts_that_hide(private: list[Path], shown: list[Path]) -> Iterator[str]:
    """Yield the options that cover each private path inside a shown folder, under every name it has."""
    real = {path.resolve() for path in private if path.exists()}
    for folder in shown:
        within = {path for path in real if folder.resolve() in path.parents}
        for path in sorted(path for path in within if within.isdisjoint(path.parents)):
            inside = str(folder / path.relative_to(folder.resolve()))
            if path.is_dir():
                yield from ("--tmpfs", inside, "--remount-ro", inside)
            else:
                yield from ("--ro-bind", os.devnull, inside)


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
