"""All that a grader or a judge may know."""

from dataclasses import dataclass
from functools import cached_property

from skillbench_prompts import render
from skillbench_providers.types import Attachment, Step


@dataclass(frozen=True)
class Exhibit:
    task: str
    answer: str
    task_attachments: tuple[Attachment, ...] = ()
    files: tuple[tuple[str, str | None], ...] = ()
    """The name and text of each file produced. None if it cannot be shown."""
    images: tuple[Attachment, ...] = ()
    removed: tuple[str, ...] = ()
    log: tuple[Step, ...] = ()
    """Only for assertions about the process, since it shows the arm."""

    @cached_property
    def content(self) -> str:
        """The answer, with all that came with it."""
        return (
            render("exhibit", exhibit=self)
            if self.files or self.images or self.removed or self.log
            else self.answer
        )

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        return self.task_attachments + self.images
