"""The standard workload: a skill of 8,000 tokens, and 24 cases of 5 assertions."""

import json
from pathlib import Path
from random import Random

from benchmarks.speed.prose import markdown, sentence
from tests.standin.billing import CHARACTERS_PER_TOKEN

MODEL = "anthropic/claude-sonnet-4-6"
GRADER = "anthropic/claude-haiku-4-5-20251001"
SKILL_TOKENS, CASES, RUNS, ARMS = 8_000, 24, 3, 2
RULES = range(1, 6)


def write_skill(folder: Path, cases: int = CASES) -> Path:
    dice = Random(folder.name)
    head = f"---\nname: {folder.name}\ndescription: Conventions for jobs. Use when writing one.\n---\n\n"
    body = markdown(dice, SKILL_TOKENS * CHARACTERS_PER_TOKEN - len(head), [])
    evals = [
        {
            "id": case,
            "prompt": f"Ticket {case} of {folder.name}. {sentence(dice)} {sentence(dice)} How do I do that?",
            "assertions": [
                f"Says that rule {rule} applies, and where it has to be enforced" for rule in RULES
            ],
        }
        for case in range(1, cases + 1)
    ]
    (folder / "evals").mkdir(parents=True)
    (folder / "SKILL.md").write_text(head + body, encoding="utf-8")
    (folder / "evals" / "evals.json").write_text(json.dumps({"evals": evals}), encoding="utf-8")
    return folder


def edit_skill(folder: Path) -> None:
    with (folder / "SKILL.md").open("a", encoding="utf-8") as file:
        file.write("\n\nPrefer small jobs.\n")
