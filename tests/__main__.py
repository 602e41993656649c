"""`python -m tests [--local] [pytest's arguments]`: install into .venv, and run every check.

With --local, PyTorch is installed too, so that the in-process model's tests are not skipped.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from examples.quickstart import SCRIPTS, install, run

STATIC_CHECKS = ["ruff check", "ruff format --check", "mypy", "lint-imports --no-cache"]


def run_unseen(check):
    """Run a check and keep what it prints, so that its lines do not mix with pytest's."""
    program, *rest = check.split()
    return subprocess.run([SCRIPTS / program, *rest], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


if not install("dev,litellm,local" if "--local" in sys.argv else "dev,litellm"):
    sys.exit(2)

arguments = [argument for argument in sys.argv[1:] if argument != "--local"]
with ThreadPoolExecutor(max_workers=1) as meanwhile:
    results = meanwhile.map(run_unseen, STATIC_CHECKS)
    # Work stealing keeps a file's tests together, so a browser or a large library is started only once.
    codes = [run(SCRIPTS / "pytest", "--numprocesses=auto", "--dist=worksteal", "--quiet", *arguments)]
    for check, result in zip(STATIC_CHECKS, results, strict=True):
        print("$", check, flush=True)
        sys.stdout.buffer.write(result.stdout)
        codes.append(result.returncode)
# A check that a signal ended has a negative code.
sys.exit(max(map(abs, codes)))
