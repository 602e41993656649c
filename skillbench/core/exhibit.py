"""All that a scorer may know of a trial."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from skillbench.core.transcript import MESSAGE_SEPARATOR, Turn, split_steps, spoken_text
from skillbench_prompts import render
from skillbench_providers.types import Attachment, Step


class CommandOutcome(Protocol):
    """What a check may know of a command that it ran in the sandbox."""

    @property
    def exit_code(self) -> int | None: ...

    @property
    def output(self) -> str: ...

    @property
    def stopped(self) -> str | None: ...


class Exchange(NamedTuple):
    """One turn of a conversation, as a model is shown it."""

    user: str
    steps: tuple[Step, ...]
    reply: str


@dataclass(frozen=True, kw_only=True)
class Exhibit:
    """A task and its answer, with no arm, model or skill. That is what makes scoring blind."""

    task: str
    answer: str
    """Everything that the model wrote to the user."""
    turns: tuple[Turn, ...] = ()
    """The whole conversation, if the user wrote more than once."""
    task_attachments: tuple[Attachment, ...] = ()
    files: tuple[tuple[str, str | None], ...] = ()
    """The name and the text of each file that was produced. The text is None if it cannot be shown."""
    images: tuple[Attachment, ...] = ()
    """The images that were produced."""
    removed: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()
    """The files that are not shown whole."""
    log: tuple[Step, ...] = ()
    """The steps that a model is shown. They can give the arm away, so only `with_log` fills this in."""

    # The rest is for typed checks, and never reaches a model.
    steps: tuple[Step, ...] = ()
    inputs: frozenset[str] = frozenset()
    """The paths of the files that the trial started with. Any of `files` among them was only changed."""
    folder: Path | None = None
    """The folder as the trial left it. A check must not change it."""
    run_command: Callable[[str], Awaitable[CommandOutcome]] | None = None
    """Runs a shell command in the sandbox, on a copy of the folder."""
    opened_skill: bool | None = None

    @cached_property
    def content(self) -> str:
        """The answer and all that came with it, as the text that a model is shown."""
        if self.turns or self.files or self.images or self.removed or self.log:
            return render("exhibit", exhibit=self, shows_user=True)
        return self.answer

    @cached_property
    def quotable(self) -> str:
        """The content without the user's messages, which are no evidence of what the model did."""
        return render("exhibit", exhibit=self, shows_user=False) if self.turns else self.content

    @property
    def exchanges(self) -> list[Exchange]:
        """The conversation turn by turn, with the steps that the log shows for each."""
        turns = self.turns or (Turn(user=self.task, answer=self.answer, steps=len(self.log)),)
        exchanges = []
        for turn, steps in zip(turns, split_steps(turns, self.log), strict=True):
            # The log already holds what the model wrote between its steps.
            reply = turn.answer.removeprefix(spoken_text(steps))
            exchanges.append(
                Exchange(turn.user, steps, reply.removeprefix(MESSAGE_SEPARATOR) if steps else reply)
            )
        return exchanges

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        return self.task_attachments + self.images

    def with_log(self) -> Self:
        """Return a copy that also shows the steps, for assertions about the process."""
        return replace(self, log=self.steps)
