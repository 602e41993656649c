"""Has a model score two answers side by side, as A and B."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import Field

from skillbench.core.estimate import ExpectedCall
from skillbench.core.exhibit import Exhibit
from skillbench.scorers.structured import THINKING_TOKENS, Question, ReplySchema
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Attachment, Request, UserMessage

USUAL_TOKENS = 80


class Judgement(ReplySchema):
    """The judge's reply: its reasons, and a score from 0 to 10 for each answer."""

    # Claude takes a field called `reasoning` for an attempt to extract its thoughts, and blocks the reply.
    summary: str
    score_a: float = Field(ge=0, le=10)
    score_b: float = Field(ge=0, le=10)


class _Format1Judgement(Judgement):
    """The reply that the first release asked for. It is used only when the journal already holds one."""

    summary: str = Field(alias="reasoning")


@dataclass(frozen=True)
class Judge:
    """Scores a pair of exhibits in one order. Unlike a `Scorer`, it needs two answers."""

    language: str = ""

    stage = "compare"

    async def compare(self, a: Exhibit, b: Exhibit, client: ModelClient) -> Judgement:
        """Have the model score two answers, which it sees as A and B."""
        message = self._message(a, b)
        await self._question_for(_Format1Judgement, "reasoning", message).collect(client)
        return await self._question(message, client).ask(client)

    def expected_calls(self, a: Exhibit, b: Exhibit, client: ModelClient) -> list[ExpectedCall]:
        """List the calls that `compare` would make, for the estimate."""
        return [self._question(self._message(a, b), client).expected(client, USUAL_TOKENS)]

    def prompt(self, a: Exhibit, b: Exhibit) -> str:
        return render("compare", a=a, b=b, images=_images(a, b))

    def _message(self, a: Exhibit, b: Exhibit) -> UserMessage:
        return UserMessage(text=self.prompt(a, b), attachments=a.task_attachments + _images(a, b))

    def _question(self, message: UserMessage, client: ModelClient) -> Question[Judgement]:
        former = self._question_for(_Format1Judgement, "reasoning", message)
        return former if former.is_remembered(client) else self._question_for(Judgement, "summary", message)

    def _question_for(self, shape: type[Judgement], field: str, message: UserMessage) -> Question[Judgement]:
        request = Request(
            messages=(message,),
            system=render("compare_rules", field=field, language=self.language),
            json_schema=shape.json_schema(),
            max_tokens=THINKING_TOKENS,
        )
        return Question(request, shape.model_validate_json)


def _images(a: Exhibit, b: Exhibit) -> tuple[Attachment, ...]:
    return (*_labelled(a.images, "A"), *_labelled(b.images, "B"))


def _labelled(images: Sequence[Attachment], answer: str) -> Iterator[Attachment]:
    for image in images:
        yield image.model_copy(update={"label": render("image_label", answer=answer, name=image.name)})
