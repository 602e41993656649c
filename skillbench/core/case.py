"""One task for the model, and the suite that it belongs to."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from skillbench.core.assertion import Assertion, Reference
from skillbench.core.check import Check
from skillbench.core.errors import Problem
from skillbench.core.mocks import NO_MOCKS, Mocks
from skillbench_providers.types import Attachment

EXPECTED_OUTPUT = "expected output"


@dataclass(frozen=True)
class InputFile:
    """A file that both arms receive."""

    path: str
    """Relative, with forward slashes: the name that the model sees."""
    data: bytes
    text: str | None = None
    """Set for a text file."""
    attachment: Attachment | None = None
    """Set for an image or a PDF. A file with neither can only be opened with tools."""


@dataclass(frozen=True)
class Case:
    """One task for the model, and what must be true of its answer."""

    id: int | str
    slug: str
    """The name of its folder: lower-case, at most 60 characters, and unique in the suite."""
    prompt: str
    assertions: tuple[Assertion, ...] = ()
    files: tuple[InputFile, ...] = ()
    title: str | None = None
    """The name that its author gave it, if that was too long for the slug."""
    category: str | None = None
    tools: bool | None = None
    """Whether the case says that it needs tools."""
    required_tools: tuple[str, ...] = ()
    """The tools that it says it needs, by name."""
    expected_output: str = ""
    """The author's description of a good answer, unless it is itself the one assertion."""
    references: tuple[Reference, ...] = ()
    """The files that only the grader sees."""
    criteria: str = ""
    """What a rubric should look for in this case."""
    turns: tuple[str, ...] = ()
    """The user's later messages, which are sent whatever the model replies."""
    user: str | Literal[False] | None = None
    """What the simulated user knows. If this is False, nobody answers the model's questions."""
    setup: tuple[str, ...] = ()
    """Commands that are run in the sandbox before the model starts. The files that they make are input."""
    mocks: Mocks = NO_MOCKS
    skip: str | None = None
    """Why the case cannot be run faithfully and what would mend that, if its file already shows so."""
    withheld: tuple[str, ...] = ()
    """The files that it lists and does not get, since they are the skill's own instructions."""
    unchecked: tuple[str, ...] = ()
    """The kinds of its checks that cannot be run, and so are left out of its score."""
    place: str = field(default="", repr=False, compare=False)
    """Where the evals file lists it."""

    @property
    def task(self) -> str:
        """What every arm is asked."""
        return self.prompt

    @property
    def checks(self) -> list[Check]:
        """The typed checks of all its assertions."""
        return [check for assertion in self.assertions for check in assertion.checks]

    @property
    def grader_references(self) -> tuple[Reference, ...]:
        """All that the grader is shown beside the task, the answer and the assertions."""
        if self.has_only_checks or not self.assertions:
            return ()
        expected = (
            [Reference(name=EXPECTED_OUTPUT, text=self.expected_output)] if self.expected_output else []
        )
        return (*expected, *self.references)

    @property
    def has_only_checks(self) -> bool:
        """Whether it is graded without a model."""
        return bool(self.assertions) and all(assertion.checks for assertion in self.assertions)

    @property
    def file_contents(self) -> dict[str, bytes]:
        """The content of each input file, by relative path."""
        return {file.path: file.data for file in self.files}

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        return tuple(file.attachment for file in self.files if file.attachment)


@dataclass(frozen=True)
class Query:
    """A prompt on which an agent should, or should not, open the skill."""

    prompt: str
    should_trigger: bool


@dataclass(frozen=True)
class Suite:
    """The content of an evals file."""

    path: Path
    cases: tuple[Case, ...]
    queries: tuple[Query, ...] = ()
    warnings: tuple[Problem, ...] = ()
    trigger_cases: tuple[Case, ...] = ()
    """Marked `should_trigger: false`, so never run with the skill forced on. Each is among the queries."""
