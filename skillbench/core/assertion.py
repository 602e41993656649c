"""What must be true of an answer."""

from typing import Literal

from pydantic import Field

from skillbench_providers.types import Frozen


class TextCheck(Frozen):
    """All, any or none of some phrases or patterns occur in a text."""

    kind: Literal["text"] = "text"
    values: tuple[str, ...]
    need: Literal["all", "any", "none"] = "all"
    regex: bool = False
    ignore_case: bool = False


class FileCheck(Frozen):
    """A file or folder that matches a glob was, or was not, left in the trial's folder."""

    kind: Literal["file"] = "file"
    glob: str
    folder: bool = False
    present: bool = True
    content: TextCheck | None = None


class ToolCheck(Frozen):
    """The model did, or did not, call a tool."""

    kind: Literal["tool"] = "tool"
    tool: str
    called: bool = True


class CommandCheck(Frozen):
    """A shell command succeeds in the trial's folder, inside the sandbox."""

    kind: Literal["command"] = "command"
    command: str


Check = TextCheck | FileCheck | ToolCheck | CommandCheck


class Assertion(Frozen):
    id: str
    """Unique within its case."""
    text: str
    weight: float = 1.0
    checks: tuple[Check, ...] = ()
    """All must hold. With none, a model grades the text."""
    on_log: bool = False
    """It is about the process, so it is graded on the tool log."""
    counted: bool = True
    """False if only an arm with the skill could pass it."""
    place: str = Field(default="", repr=False, exclude=True)
    """Where the evals file lists it, such as `evals[2].assertions[0]`."""
    implied: bool = False
    """Made from the expected output of a case that lists no assertions."""

    @property
    def needs_tools(self) -> bool:
        return any(not isinstance(check, TextCheck) for check in self.checks)
