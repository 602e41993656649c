"""Text with the shape of a model's Markdown. What it says does not matter."""

from random import Random

SUBJECTS = ("The handler", "Each worker", "A failed job", "The `retry` policy", "Your migration", "The cache")
VERBS = ("should validate", "never rewrites", "must log", "**always** checks", "can replace", "depends on")
OBJECTS = (
    "the request body",
    "its `config.toml`",
    "the previous schema",
    "every open connection",
    "the index",
)
ENDINGS = (
    "before the transaction commits",
    "so that a second run changes nothing",
    "— otherwise the error is lost",
    "unless the caller passes `--force`",
    "as the [runbook](https://example.com/runbook) describes",
)


def sentence(dice: Random) -> str:
    return " ".join(map(dice.choice, (SUBJECTS, VERBS, OBJECTS, ENDINGS))) + "."


def markdown(dice: Random, characters: int, statements: list[str]) -> str:
    """About that many characters, with each statement somewhere among them."""
    blocks = [f"{statement} {sentence(dice)}" for statement in statements]
    size = sum(len(block) + 2 for block in blocks)
    while size < characters:
        blocks.append(
            dice.choice((_paragraph, _paragraph, _section, _code, _table))(dice)[: characters - size]
        )
        size += len(blocks[-1]) + 2
    dice.shuffle(blocks)
    return "\n\n".join(blocks).strip()


def _paragraph(dice: Random) -> str:
    return " ".join(sentence(dice) for _ in range(3))


def _section(dice: Random) -> str:
    return f"## About {dice.choice(OBJECTS)}\n\n" + "\n".join(f"- {sentence(dice)}" for _ in range(3))


def _code(dice: Random) -> str:
    return (
        "```python\ndef handle(job: Job) -> None:\n"
        f'    with transaction(timeout={dice.randrange(1000)}):\n        job.run(mode="safe")\n```'
    )


def _table(dice: Random) -> str:
    rows = (f"| {dice.choice(SUBJECTS)} | {dice.randrange(1000)} ms |" for _ in range(3))
    return "\n".join(["| Step | Limit |", "|---|---|", *rows])
