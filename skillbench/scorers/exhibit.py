"""Builds the exhibit of a transcript."""

from skillbench.core.exhibit import Exhibit
from skillbench.core.transcript import Transcript
from skillbench.sandbox.documents import as_exhibit, is_fake
from skillbench_prompts import render
from skillbench_providers.catalog import Model
from skillbench_providers.types import Attachment, Request

# Two answers of this size still fit in the context of the smallest usual judge.
MAX_CHARACTERS = 200_000
MAX_EXCERPT_CHARACTERS = 20_000
MAX_IMAGES = 8
MAX_FILES = 200


def exhibit_of(task: Request, transcript: Transcript, reader: Model, turn: int | None = None) -> Exhibit:
    """Show a transcript to a model. A file that is too long is shown by its two ends, and says so.

    With a `turn`, the answer is the reply to that message, and all that went before it is the task.
    """
    prompt = task.prompt
    if turn:
        prompt = render("conversation", task=prompt, turns=transcript.turns[:turn])
        transcript = transcript.reply(turn)
    files: list[tuple[str, str | None]] = []
    images: list[Attachment] = []
    unseen: list[str] = []
    room = MAX_CHARACTERS
    for number, output in enumerate(transcript.outputs):
        content = as_exhibit(output.source) if number < MAX_FILES else None
        if isinstance(content, Attachment):
            if len(images) < MAX_IMAGES and content.media_type.startswith(reader.vendor.takes):
                images.append(content.model_copy(update={"name": output.path}))
                continue
            content = None
        # A fake would not open for the user either, so the grader misses nothing of it.
        is_unseen = not is_fake(output.source) if content is None else len(content) > room
        if is_unseen:
            unseen.append(output.path)
            content = content and _excerpt(content, min(room // 2, MAX_EXCERPT_CHARACTERS))
        files.append((output.path, content))
        room -= len(content or "")
    return Exhibit(
        task=prompt,
        task_attachments=task.attachments,
        answer=transcript.answer or "",
        turns=transcript.turns,
        files=tuple(files),
        images=tuple(images),
        removed=transcript.removed,
        unseen=tuple(unseen),
        steps=transcript.steps,
        folder=transcript.folder,
        opened_skill=transcript.opened_skill,
    )


def _excerpt(text: str, characters: int) -> str | None:
    half = characters // 2
    if half <= 0:
        return None
    gap = render("tool_messages", kind="gap", count=len(text) - 2 * half)
    return "\n".join([text[:half], gap, text[-half:]])
