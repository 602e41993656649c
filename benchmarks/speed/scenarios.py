"""Each scenario yields its figures and their targets. `inspect` is the program of Inspect AI, if given."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.speed.rig import FROM_PYTHON, NO_FLAGS, Run, rig
from benchmarks.speed.workload import ARMS, CASES, MODEL, RUNS, edit_skill, write_skill

ANSWERS = CASES * RUNS * ARMS
TUNED = ("--max-connections", str(ANSWERS), "--cache-prompt", "true")
SWEEP_MODELS = (MODEL, "anthropic/claude-haiku-5-5", "openai/gpt-6.1-terra", "google/gemini-3.8-flash")
SWEEP_SKILLS, SWEEP_CASES = 30, 10


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    most: float | None = None
    """The target, if there is one."""

    @property
    def missed(self) -> bool:
        return self.most is not None and self.value > self.most


def cold(inspect: Path | None) -> Iterator[Figure]:
    with rig() as ours:
        run = whole(ours.skillbench("run", "skill", *NO_FLAGS))
        limit = ours.models.limit_seconds
    yield Figure("limit, s", limit)
    yield Figure("wall, s", run.wall_seconds)
    yield Figure("wall / limit", run.wall_seconds / limit, 1.15)
    yield Figure("bill, $", run.usd)
    with rig(latency=0.1) as ours:
        yield Figure("bill without A/B, $", whole(ours.run()).usd, 2.05)
    with rig() as ours:
        yield Figure("wall from Python / limit", whole(ours.python(FROM_PYTHON)).wall_seconds / limit, 1.15)
    if inspect:
        for name, flags, most in (("Inspect", (), 0.5), ("tuned Inspect", TUNED, None)):
            with rig() as theirs:
                peer = whole(theirs.inspect(inspect, *flags))
            yield Figure(f"{name}: wall, s", peer.wall_seconds)
            yield Figure(f"{name}: bill, $", peer.usd)
            yield Figure(f"wall / {name}'s", run.wall_seconds / peer.wall_seconds, most)


def edit(inspect: Path | None) -> Iterator[Figure]:
    with rig(latency=0.1) as ours:
        whole(ours.run())
        edit_skill(ours.folder / "skill")
        yield Figure("bill, $", whole(ours.run(), ANSWERS // 2).usd, 1.15)


def batch(inspect: Path | None) -> Iterator[Figure]:
    with rig() as ours:
        yield Figure("bill, $", whole(ours.run("--batch")).usd, 1.10)


def auto(inspect: Path | None) -> Iterator[Figure]:
    with rig(latency=0.1) as ours:
        run = ours.run("--runs", "auto")
    (benchmark,) = run.json["benchmarks"]
    assert benchmark["lift"]["verdict"] == "helps", benchmark["lift"]
    yield Figure("runs", benchmark["metadata"]["runs_per_configuration"])
    yield Figure("bill, $", run.usd, 0.75)


def throttled(inspect: Path | None) -> Iterator[Figure]:
    with rig(requests_per_second=8) as ours:
        run = ours.run()
        yield Figure("wall, s", run.wall_seconds)
        yield Figure("bill, $", run.usd)
        yield Figure("429s", ours.server.throttled)
        yield Figure("trials lost", ANSWERS - len(run.json["benchmarks"][0]["runs"]), 0)
    if inspect:
        with rig(requests_per_second=8) as theirs:
            peer = whole(theirs.inspect(inspect))
        yield Figure("Inspect: wall, s", peer.wall_seconds)
        yield Figure("wall / Inspect's", run.wall_seconds / peer.wall_seconds, 0.55)


def tenfold(inspect: Path | None) -> Iterator[Figure]:
    with rig(cases=10 * CASES, latency=0) as ours:
        sdk = median(ours.python("import anthropic").cpu_seconds for _ in range(5))
        run = whole(ours.run(), 10 * ANSWERS)
    yield Figure("`import anthropic`: CPU, s", sdk)
    yield Figure("CPU, s", run.cpu_seconds)
    yield Figure("CPU / `import anthropic`", run.cpu_seconds / sdk, 5)
    yield Figure("peak memory, MB", run.peak_mb, 200)
    if inspect:
        with rig(cases=10 * CASES, latency=0) as theirs:
            peer = whole(theirs.inspect(inspect, *TUNED), 10 * ANSWERS)
        yield Figure("tuned Inspect: CPU, s", peer.cpu_seconds)
        yield Figure("tuned Inspect: peak memory, MB", peer.peak_mb)
        yield Figure("CPU / tuned Inspect's", run.cpu_seconds / peer.cpu_seconds, 1 / 6)


def estimate(inspect: Path | None) -> Iterator[Figure]:
    with rig(latency=0.1) as ours:
        usd, bill = ours.estimate(), whole(ours.run()).usd
        yield Figure("cold: low / bill", usd["low"] / bill, 1)
        yield Figure("cold: expected / bill", usd["expected"] / bill)
        yield Figure("cold: bill / high", bill / usd["high"], 1)
        for name, flags in (
            ("--fresh", ["--fresh"]),
            ("a skill edit", []),
            ("--batch", ["--fresh", "--batch"]),
        ):
            edit_skill(ours.folder / "skill")
            usd, bill = ours.estimate(*flags), ours.run(*flags).usd
            yield Figure(f"then {name}: error, %", 100 * abs(usd["expected"] / bill - 1), 10)


def sweep(inspect: Path | None) -> Iterator[Figure]:
    answers = SWEEP_SKILLS * SWEEP_CASES * len(SWEEP_MODELS) * RUNS * ARMS
    command = ["run", "skills", *(f"--model={model}" for model in SWEEP_MODELS)]

    for kills in (0, 2):
        with rig(latency=0.05) as ours:
            for number in range(SWEEP_SKILLS):
                write_skill(ours.folder / "skills" / f"skill-{number}", SWEEP_CASES)
            runs = [ours.skillbench(*command, kill_at_answer=answers * (n + 1) // 3) for n in range(kills)]
            assert all(run.exit_code < 0 for run in runs), "it ended before it could be killed"
            runs.append(ours.skillbench(*command))
            scored = sum(len(benchmark["runs"]) for benchmark in runs[-1].json["benchmarks"])
            name = "killed twice" if kills else "unbroken"
            yield Figure(f"{name}: wall, s", sum(run.wall_seconds for run in runs))
            yield Figure(f"{name}: CPU, s", sum(run.cpu_seconds for run in runs))
            yield Figure(f"{name}: peak memory, MB", max(run.peak_mb for run in runs), 400)
            yield Figure(f"{name}: trials lost", answers - scored, 0)
            in_flight = kills * ours.server.peak_in_flight
            yield Figure(f"{name}: answers paid for twice", ours.models.answers - answers, in_flight)


def whole(run: Run, answers: int = ANSWERS) -> Run:
    """A tool that skipped work would look fast and cheap."""
    assert run.gradings == answers, f"{run.gradings} gradings for {answers} answers"
    return run


SCENARIOS = {each.__name__: each for each in (cold, edit, batch, auto, throttled, tenfold, estimate, sweep)}
