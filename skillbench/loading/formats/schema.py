"""The JSON Schema of an evals file, for editors: `python -m skillbench.loading.formats.schema`."""

import json
from typing import Literal

from pydantic import Field

from skillbench.loading.formats.fields import (
    AssertionForm,
    CaseForm,
    Form,
    InlineFileForm,
    QueryForm,
    TurnForm,
)


# The reader validates list items one by one, so its models leave their types open. These state them.
class Turn(TurnForm):
    """A later message of the user."""

    assertions: list[str | AssertionForm] = []  # type: ignore[assignment]
    """What must be true of the reply to it."""


class Case(CaseForm):
    """One task for the model."""

    files: list[str | InlineFileForm] = []  # type: ignore[assignment]
    """Paths of files or folders, or inline files. Both arms receive them."""
    references: list[str | InlineFileForm] = []  # type: ignore[assignment]
    """Text files that only the grader sees."""
    assertions: list[str | AssertionForm] = []  # type: ignore[assignment]
    """What must be true of an answer."""
    must_not: str | list[str] = []  # type: ignore[assignment]
    """Things that the answer must not do."""
    turns: list[str | Turn] = []  # type: ignore[assignment]
    """The user's later messages."""
    user: str | Literal[False] | None = None
    """What the simulated user knows. With false, nobody answers the model's questions."""
    setup: str | list[str] = []
    """Commands to run in the sandbox before the model starts."""


class Evals(Form):
    """The evals of an Agent Skill, in the canonical form."""

    skill_name: str | None = None
    evals: list[Case] = Field(min_length=1)
    trigger_evals: list[QueryForm] = []


def evals_schema() -> str:
    """Return the schema as JSON text."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Evals.model_json_schema()
    return json.dumps(schema, indent=2)


if __name__ == "__main__":
    print(evals_schema())
