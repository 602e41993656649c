"""The commands whose calls the stored journals hold, and the skills that they were run on.

The journals were written by the release that introduced their format, against the stand-in server. So
nothing here may change: add a new folder to tests/stored/ for a new format.
"""

import base64
import json

import skillbench
from tests.world import MODEL, write_skill

ADDRESS = "https://models.example"
"""A call's key holds the model's address. This stands for the stand-in's, whose port changes."""

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def write_skills(folder):
    write_skill(folder / "text", cases=2, assertions=2, teaches=(2,), body="Café, 茶.")
    write_skill(folder / "better", cases=2, assertions=2, teaches=(2,), body="More.")
    write_skill(folder / "gutted", cases=2, assertions=2, teaches=())
    queries = {"should_trigger": ["Facts, please."], "should_not_trigger": ["Hello."]}
    (folder / "text/evals/trigger-evals.json").write_text(json.dumps(queries))

    checks = [
        {"type": "contains", "value": "Done"},
        {"type": "file_contains", "path": "notes.md", "pattern": "fact-1-2"},
        {"type": "tool_called", "tool": "Write"},
    ]
    case = {
        "prompt": "Write notes on topic 1.",
        "files": [{"path": "data.txt", "content": "It's 1.\n"}, "evals/files/pixel.png"],
        "assertions": ["States fact-1-2", *checks],
    }
    tools = write_skill(folder / "tools", cases=1, evals=[case])
    (tools / "evals/files").mkdir()
    (tools / "evals/files/pixel.png").write_bytes(base64.b64decode(PIXEL))
    (tools / "references").mkdir()
    (tools / "references/more.md").write_text("More.\n", newline="\n")
    (tools / "assets").mkdir()
    (tools / "assets/logo.bin").write_bytes(b"\0logo")


COMMANDS = {
    "text": lambda: skillbench.run("text", model=MODEL, runs=1),
    "rubric in Portuguese": lambda: skillbench.run(
        "text", model=MODEL, runs=1, rubric="quality", lang="pt-BR"
    ),
    "effort and limit": lambda: skillbench.run("text", model=f"{MODEL}@low", runs=1, max_tokens=900, ids=1),
    "gate": lambda: skillbench.run("gutted", model=MODEL, runs=1, baseline="better", gate=True, ids=1),
    "triggers": lambda: skillbench.triggers("text", model=MODEL, runs=1, among="better"),
    "tools": lambda: skillbench.run("tools", model=MODEL, runs=1, tools="files"),
    "tools on demand": lambda: skillbench.run(
        "tools", model="gpt-6.1-terra", runs=1, tools="files", load="on-demand"
    ),
    "regrade": lambda: skillbench.regrade("tools-workspace", grader="anthropic/claude-haiku-5-5"),
}
