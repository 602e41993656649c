"""`python -m tests [--local] [pytest's arguments]`: install into .venv, and run every check.

With --local, PyTorch is installed too, so that the in-process model's tests are not skipped.
"""

import sys

from examples.quickstart import SCRIPTS, install, run

arguments = [argument for argument in sys.argv[1:] if argument != "--local"]
CHECKS = [
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["mypy"],
    ["lint-imports", "--no-cache"],
    ["pytest", "--numprocesses=auto", "--quiet", *arguments],
]

if not install("dev,litellm,local" if "--local" in sys.argv else "dev,litellm"):
    sys.exit(2)
sys.exit(max(run(SCRIPTS / program, *rest) for program, *rest in CHECKS))
