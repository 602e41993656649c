"""Times each command at the usual size and at ten times that. Run: python -m benchmarks.commands

The simulated models answer at once, so this is our own overhead. The server shares the Python API's process,
and its time is counted there.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import skillbench
from tests.standin import Say, StandIn
from tests.world import MODEL, World

USUAL_CASES, USUAL_SKILLS = 6, 30
MAX_FOR_HELP = 0.3
LOOK_UP = "mcp__wiki__look_up"
ASKED = {"model": MODEL}
# The command's words, its function, its paths and its options.
COMMANDS = [
    ("validate", "validate", ["tree"], {}),
    ("estimate", "estimate", ["tree"], ASKED),
    ("run", "run", ["a"], ASKED | {"fresh": True}),
    ("run", "run", ["staged"], ASKED | {"fresh": True}),
    ("estimate", "estimate", ["staged"], ASKED),
    ("view", "view", ["staged"], {"static": "page.html"}),
    ("report", "report", ["a"], {}),
    ("view", "view", ["a"], {"static": "page.html"}),
    ("hygiene", "hygiene", ["a"], {}),
    ("regrade", "regrade", ["a"], {"grader": MODEL}),
    ("import", "import_results", ["a"], {"skill": "b"}),
    ("compare", "compare", ["b", "a"], ASKED | {"fresh": True}),
    ("ablate", "ablate", ["b"], ASKED | {"fresh": True}),
    ("triggers", "triggers", ["c"], ASKED | {"fresh": True}),
    ("optimize body", "optimize_body", ["c"], ASKED | {"fresh": True, "max_iterations": 2}),
    ("package", "package", ["a"], {}),
]


def seconds(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def python(*arguments):
    return seconds(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)


def lay_out(world, scale):
    cases, body = USUAL_CASES * scale, "## One\n" + "Advice. " * 400 + "\n## Two\n" + "Detail. " * 400
    for name in ("a", "b", "c"):
        world.skill(name, cases=cases, body=body + name)
    for number in range(USUAL_SKILLS * scale):
        world.skill(f"tree/skill-{number}", cases=USUAL_CASES, body=body)
    queries = [{"query": f"Query {number}", "should_trigger": False} for number in range(20 * scale)]
    queries[0] = {"query": "Open the c skill", "should_trigger": True}
    (world.folder / "c/evals/trigger-evals.json").write_text(json.dumps(queries))
    opening = Say(tool_calls=[("open_skill", {"name": "c"})])
    world.interfere(
        "answer", lambda call, usual: opening if "c skill" in call.prompt else usual(call) + " Prose." * 340
    )
    edit = {"find": "", "replace": "Be kind."}
    world.roles["hypothesis"] = lambda call: json.dumps({"hypothesis": "Tone.", "edits": [edit]})


def lay_out_staged(world, scale):
    """Write a skill whose cases each have a set-up, a mock tool and a second turn."""
    cases = [
        {
            "prompt": f"Look up topic {number}.",
            "setup": ["git init -q", f"echo {number} > notes.txt"],
            "turns": ["Say more."],
            "assertions": [f"States fact-{number}-2", {"type": "tool_called", "tool": LOOK_UP}],
        }
        for number in range(1, USUAL_CASES * scale + 1)
    ]
    mock = world.skill("staged", cases=len(cases), evals=cases) / "evals/mocks/wiki/look_up.md"
    mock.parent.mkdir(parents=True)
    mock.write_text("Nothing is known.")
    looking_up = Say(tool_calls=[(LOOK_UP, {})])
    world.interfere(
        "answer", lambda call, usual: looking_up if LOOK_UP in call.tools and not call.tool_results else None
    )


def flags_for(options):
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        yield flag if value is True else f"{flag}={value}"


def time_commands(scale):
    with StandIn() as server, TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(server.env)
        world = World(server, Path(folder))
        lay_out(world, scale)
        lay_out_staged(world, scale)
        for words, function, paths, options in COMMANDS:
            by_cli = python("-m", "skillbench", *words.split(), *paths, *flags_for(options))
            yield by_cli, seconds(getattr(skillbench, function), paths if paths[1:] else paths[0], **options)


def main():
    sdk, helping = (
        min(python(*words) for _ in range(5))
        for words in (("-c", "import anthropic"), ("-m", "skillbench", "--help"))
    )
    print(f"import anthropic: {sdk:.2f} s. --help: {helping / sdk:.2f} of that.")
    print("In units of that import | usual: CLI, Python | tenfold: CLI, Python")
    usual, tenfold = list(time_commands(1)), list(time_commands(10))
    for (words, _, paths, _), small, large in zip(COMMANDS, usual, tenfold, strict=True):
        name = f"{words}, staged" if paths == ["staged"] else words
        print(
            f"{name:23} | " + " | ".join(f"{cli / sdk:10.2f} {api / sdk:7.2f}" for cli, api in (small, large))
        )
    return 0 if helping < MAX_FOR_HELP * sdk else 1


if __name__ == "__main__":
    sys.exit(main())
