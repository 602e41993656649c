"""A trial, stripped of all that a grader must not know."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from skillbench.core.assertion import Assertion
from skillbench.core.trial import Trial
from skillbench.sandbox.documents import as_exhibit
from skillbench.scorers.exhibit import Exhibit
from skillbench_providers.catalog import Model
from skillbench_providers.types import Attachment, Request

# Two answers of this size still fit in the context of the smallest usual judge.
MAX_CHARACTERS = 200_000
MAX_IMAGES = 8
MAX_FILES = 200


def exhibit_of(task: Request, trial: Trial, reader: Model) -> Exhibit:
    """A file is shown whole or named as not shown, and never cut in silence."""
    files, images, room = list[tuple[str, str | None]](), list[Attachment](), MAX_CHARACTERS
    for number, output in enumerate(trial.outputs):
        shown = as_exhibit(output.source) if number < MAX_FILES else None
        if (
            isinstance(shown, Attachment)
            and len(images) < MAX_IMAGES
            and shown.media_type.startswith(reader.vendor.takes)
        ):
            images.append(shown.model_copy(update={"name": output.path}))
        elif isinstance(shown, str) and len(shown) <= room:
            files.append((output.path, shown))
            room -= len(shown)
        else:
            files.append((output.path, None))
    return Exhibit(
        task.prompt, trial.answer or "", task.attachments, tuple(files), tuple(images), trial.removed
    )


def views(
    exhibit: Exhibit, trial: Trial, assertions: Sequence[Assertion]
) -> Iterator[tuple[Exhibit, list[Assertion]]]:
    """What each assertion is graded on. Only those about the process see the log."""
    yield exhibit, [assertion for assertion in assertions if not assertion.on_log]
    if on_log := [assertion for assertion in assertions if assertion.on_log]:
        yield replace(exhibit, log=trial.steps), on_log
