"""The simulated user, who answers when the model stops to ask something."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillbench.core.transcript import Turn
from skillbench.scorers.structured import THINKING_TOKENS, Question, ReplySchema
from skillbench.solvers.waiting import may_be_waiting
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request

STAGE = "user"
USUAL_TOKENS = 60


class _Response(ReplySchema):
    is_waiting: bool
    message: str


@dataclass(frozen=True)
class SimulatedUser:
    """A model that sees only the conversation and what the case says the user knows.

    Its methods return the user's next message, which is empty if the conversation is over.
    """

    knowledge: str = ""
    is_wanted: Question[bool] | None = None
    """Asks whether the case is graded on more than the first reply. If this is None, it is."""

    async def respond(self, turns: Sequence[Turn], client: ModelClient) -> str:
        if not self._listens_to(turns[-1]) or (self.is_wanted and not await self.is_wanted.ask(client)):
            return ""
        return await self.question(turns).ask(client)

    def recall(self, turns: Sequence[Turn], client: ModelClient) -> str | None:
        """Return what `respond` would, or None if that must be paid for."""
        if not self._listens_to(turns[-1]) or (self.is_wanted and self.is_wanted.recall(client) is False):
            return ""
        return self.question(turns).recall(client)

    def question(self, turns: Sequence[Turn]) -> Question[str]:
        request = Request.of(
            render("user", turns=turns, knowledge=self.knowledge),
            json_schema=_Response.json_schema(),
            max_tokens=THINKING_TOKENS,
            urgent=True,  # In a batch, each answer of the user would hold the trial up for another day.
        )
        return Question(request, _read_message)

    def _listens_to(self, turn: Turn) -> bool:
        """A user whom the case describes hears every reply. Any other costs nothing until it is asked."""
        return bool(self.knowledge) or turn.simulated or may_be_waiting(turn.answer)


def _read_message(text: str) -> str:
    response = _Response.model_validate_json(text)
    if response.is_waiting and not response.message.strip():
        raise ValueError("no message for an assistant that is waiting")
    return response.message.strip() if response.is_waiting else ""
