"""Benchmark an example skill on a small model that runs on this machine. It needs no key.

    python examples/quickstart.py [more options for `skillbench run`]

The first time, this installs skillbench into `.venv` and downloads the model (0.7 GB).
A model this small cannot grade or compare answers. So code checks every assertion, and there is no A/B.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCRIPTS = Path(".venv", "Scripts" if os.name == "nt" else "bin")
MODEL = "local/ibm-granite/granite-4.0-350m"
# The grader also plays the user if an answer asks something. The default one would bill a key that is set.
OPTIONS = ["--model", MODEL, "--grader", MODEL, "--no-compare", "--runs", "2", "--max-tokens", "200"]


def main() -> int:
    if not install("local"):
        return 2
    return run(SCRIPTS / "skillbench", "run", "examples/team-conventions", *OPTIONS, *sys.argv[1:])


def install(extras: str) -> bool:
    """Into the clone's own .venv, at the versions that the project is tested with."""
    if sys.version_info < (3, 11):  # noqa: UP036 (any Python may start this file)
        print("skillbench needs Python 3.11 or later.", file=sys.stderr)
        return False
    os.chdir(ROOT)
    # pip is the last thing that venv makes, so a half-made environment is made again.
    made = any(SCRIPTS.glob("pip*")) or run(sys.executable, "-m", "venv", ".venv") == 0
    pip = [SCRIPTS / "python", "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
    if made and run(*pip, "-c", "constraints.txt", "-e", f".[{extras}]") == 0:
        return True
    print("The installation failed. Mend what it reports above, and run this again.", file=sys.stderr)
    return False


def run(*command: object) -> int:
    """Show a command and run it. Standard output is left to the command, for the sake of `--json`."""
    words = [str(word) for word in command]
    print("$", subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words), file=sys.stderr)
    process = subprocess.Popen(words)
    try:
        return process.wait()
    except KeyboardInterrupt:
        # Ctrl-C has reached the command too. Let it have the last word.
        process.wait()
        raise SystemExit(130) from None


if __name__ == "__main__":
    sys.exit(main())
