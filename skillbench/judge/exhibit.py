"""All that a grader or a judge may know."""

from dataclasses import dataclass

from skillbench_providers.types import Attachment


@dataclass(frozen=True)
class Exhibit:
    task: str
    content: str
    """The answer."""
    attachments: tuple[Attachment, ...] = ()
    """The task's images and PDFs."""
