"""The simulated user, who answers when the model stops to ask something."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from skillbench.core.transcript import Turn
from skillbench.scorers.structured import THINKING_TOKENS, Question, ReplySchema
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request

STAGE = "user"
USUAL_TOKENS = 60

SHORT_REPLY_CHARACTERS = 1_200
QUESTIONNAIRE_CHARACTERS = 4_000
ENDING_CHARACTERS = 500
CODE_OR_LINK = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|https?://\S+", re.DOTALL)
QUESTION_MARK = re.compile("[?\N{FULLWIDTH QUESTION MARK}\N{ARABIC QUESTION MARK}]")
REQUEST = re.compile(
    r"\b(?:let me know|tell me|send me|reply with|say the word|(?:wait|waiting) for your|awaiting your"
    r"|I(?:'ll| will)? need (?:to know|you to|your|a few|some|more)|once you (?:confirm|approve)"
    r"|please (?:provide|share|send|confirm|choose|specify|clarify|paste|select|pick|answer|reply|describe))",
    re.IGNORECASE,
)
OFFER = re.compile(
    r"\b(?:(?:would you like|want|need|like) (?:me to|help|more|any)|would (?:it|that) help|anything else"
    r"|any (?:other |more |further )?questions|let me know if|does (?:this|that) help|feel free)[^?\n]*\??",
    re.IGNORECASE,
)
APPROVAL = re.compile(r"\b(?:proceed|go ahead|approve|confirm|continue|apply|start)\b", re.IGNORECASE)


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


def may_be_waiting(reply: str) -> bool:
    """Whether a reply may have stopped for the user. A long one that ends by offering more has not."""
    prose = CODE_OR_LINK.sub("", reply)
    if len(reply) < QUESTIONNAIRE_CHARACTERS and len(QUESTION_MARK.findall(prose)) > 1:
        return True
    if len(reply) > SHORT_REPLY_CHARACTERS:
        ending = prose[-ENDING_CHARACTERS:]
        prose = OFFER.sub(lambda offer: offer[0] if APPROVAL.search(offer[0]) else "", ending)
    return bool(QUESTION_MARK.search(prose) or REQUEST.search(prose))


def _read_message(text: str) -> str:
    response = _Response.model_validate_json(text)
    if response.is_waiting and not response.message.strip():
        raise ValueError("no message for an assistant that is waiting")
    return response.message.strip() if response.is_waiting else ""
