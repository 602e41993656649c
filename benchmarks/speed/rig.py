"""An empty folder, a simulated provider, and the means to run a tool against them."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.speed.provider import Models
from benchmarks.speed.workload import CASES, GRADER, MODEL, RUNS, write_skill
from skillbench_prompts import render
from tests.standin import StandIn

HERE = Path(__file__).parent
NO_FLAGS = ("--model", MODEL)
STANDARD = (*NO_FLAGS, "--no-compare")
"""The task for Inspect AI has no A/B comparison, so bills and ratios to it leave that out."""
FROM_PYTHON = f"import skillbench; skillbench.run('skill', model={MODEL!r})"


@dataclass(frozen=True)
class Run:
    """The process's own figures, and the provider's count of what it asked for."""

    exit_code: int
    wall_seconds: float
    cpu_seconds: float
    peak_mb: float
    usd: float
    gradings: int
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


@dataclass(frozen=True)
class Rig:
    folder: Path
    server: StandIn
    models: Models

    def run(self, *flags: str) -> Run:
        return self.skillbench("run", "skill", *STANDARD, *flags)

    def estimate(self, *flags: str) -> dict[str, float]:
        return dict(self.skillbench("estimate", "skill", *STANDARD, *flags).json["usd"])

    def skillbench(self, *arguments: str, kill_at_answer: int | None = None) -> Run:
        return self.measure(
            sys.executable, "-m", "skillbench", *arguments, "--json", kill_at_answer=kill_at_answer
        )

    def python(self, code: str) -> Run:
        return self.measure(sys.executable, "-c", code)

    def inspect(self, program: Path, *flags: str) -> Run:
        (self.folder / "task.py").write_bytes((HERE / "inspect_task.py").read_bytes())
        (self.folder / "rules.md").write_text(render("grade_rules", language=""), encoding="utf-8")
        task = ("task.py", "--model", MODEL, "--model-role", f"grader={GRADER}", "--epochs", str(RUNS))
        return self.measure(str(program), "eval", *task, "--display", "none", *flags)

    def measure(self, *command: str, kill_at_answer: int | None = None) -> Run:
        report, out, err = (self.folder / name for name in ("meter.json", "stdout", "stderr"))
        usd, gradings = self.server.billed_usd, self.models.gradings
        # Nothing else is inherited: no real key, no proxy, and no setting that turns bytecode off.
        env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        env |= self.server.env | {"HOME": str(self.folder)}
        metered = [sys.executable, str(HERE / "meter.py"), str(report), *command]
        with (
            out.open("wb") as stdout,
            err.open("wb") as stderr,
            subprocess.Popen(
                metered, cwd=self.folder, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            ) as meter,
        ):
            if kill_at_answer:
                while meter.poll() is None and self.models.answers < kill_at_answer:
                    time.sleep(0.01)
                meter.terminate()
        run = Run(
            **json.loads(report.read_bytes()),
            usd=self.server.billed_usd - usd,
            gradings=self.models.gradings - gradings,
            output=out.read_text(encoding="utf-8"),
        )
        if run.exit_code > 0:
            raise RuntimeError(
                f"{command[0]} exited with {run.exit_code}:\n{err.read_text(encoding='utf-8')}"
            )
        return run


@contextmanager
def rig(*, cases: int = CASES, latency: float = 1, requests_per_second: int | None = None) -> Iterator[Rig]:
    models = Models(latency)
    with tempfile.TemporaryDirectory() as folder, StandIn(models) as server:
        server.requests_per_second = requests_per_second
        write_skill(Path(folder) / "skill", cases)
        yield Rig(Path(folder), server, models)
