"""Carries a conversation from one message of the user to the next. Another solver writes each reply."""

from dataclasses import dataclass, field, replace

from skillbench.core.estimate import ExpectedCall
from skillbench.core.transcript import MESSAGE_SEPARATOR, Transcript, Turn
from skillbench.scorers.structured import Unreadable
from skillbench.solvers import user
from skillbench.solvers.base import Solver
from skillbench.solvers.task import Job
from skillbench.solvers.user import SimulatedUser
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.pricing import CHARACTERS_PER_TOKEN
from skillbench_providers.types import Message, Reply, UserMessage

MAX_SIMULATED_TURNS = 10
USUAL_SIMULATED_TURNS = 1
"""This is expected only of a case that describes its user."""


@dataclass(frozen=True)
class DialogueSolver(Solver):
    """Sends the prompt, then the scripted turns, and then whatever the simulated user answers."""

    responder: Solver

    async def solve(self, job: Job, client: ModelClient) -> Transcript:
        dialogue = _Dialogue.about(job)
        user_client = client.for_other_work(job.task.supporting_model, user.STAGE)
        while dialogue.is_open:
            dialogue.hear(await self.responder.solve(dialogue.job, client))
            if listener := dialogue.listener:
                try:
                    dialogue.say(await listener.respond(dialogue.turns, user_client), simulated=True)
                except Unreadable as error:
                    return replace(dialogue.transcript, state="failed", error=f"the simulated user: {error}")
        return dialogue.transcript

    def recall(self, job: Job, client: ModelClient) -> Transcript | None:
        dialogue = _Dialogue.about(job)
        user_client = client.for_other_work(job.task.supporting_model, user.STAGE)
        while dialogue.is_open:
            if not (reply := self.responder.recall(dialogue.job, client)):
                return None
            dialogue.hear(reply)
            if listener := dialogue.listener:
                if (message := listener.recall(dialogue.turns, user_client)) is None:
                    return None
                dialogue.say(message, simulated=True)
        return dialogue.transcript

    def expected_calls(self, job: Job) -> list[ExpectedCall]:
        (first,) = self.responder.expected_calls(job)
        simulated = job.task.user
        later_messages = list(job.task.case.turns)
        placeholder = "?" * round(min(first.output_tokens, job.request.max_tokens) * CHARACTERS_PER_TOKEN)
        user_calls = []
        if simulated and simulated.knowledge:
            later_messages += [simulated.knowledge] * USUAL_SIMULATED_TURNS
            request = simulated.question([Turn(user=job.task.case.task, answer=placeholder)]).request
            # The user's last call only finds that the conversation is over.
            turns = (1, USUAL_SIMULATED_TURNS + 1, MAX_SIMULATED_TURNS // 2)
            user_calls.append(ExpectedCall(request, user.USUAL_TOKENS, turns=turns, support_stage=user.STAGE))

        if first.request.tools:  # One expected call then stands for the whole conversation.
            low, usual, high = (count * (1 + len(later_messages)) for count in first.turns)
            return [replace(first, turns=(low, usual, high)), *user_calls]
        calls = [first]
        for message in later_messages:
            request = calls[-1].request.followed_by(Reply(text=placeholder), UserMessage(text=message))
            calls.append(replace(first, request=request))
        if user_calls:  # The model may ask nothing, or ask again.
            calls[-1] = replace(calls[-1], turns=(0, 1, 3))
        return [*calls, *user_calls]


@dataclass
class _Dialogue:
    """A conversation so far."""

    job: Job
    """The job that answers the user's last message."""
    messages: list[tuple[str, bool]]
    """Each message of the user, and whether a model wrote it."""
    replies: list[Transcript] = field(default_factory=list)

    @classmethod
    def about(cls, job: Job) -> "_Dialogue":
        return cls(job, [(job.task.case.task, False)])

    @property
    def is_open(self) -> bool:
        """Whether a message of the user still awaits its reply."""
        return len(self.replies) < len(self.messages)

    @property
    def listener(self) -> SimulatedUser | None:
        """The simulated user, if it is that user's turn to speak."""
        return self.job.task.user if self.replies[-1].is_answered and not self.is_open else None

    @property
    def turns(self) -> tuple[Turn, ...]:
        return tuple(
            Turn(user=text, answer=reply.answer or "", steps=len(reply.steps), simulated=simulated)
            for (text, simulated), reply in zip(self.messages, self.replies, strict=True)
        )

    @property
    def transcript(self) -> Transcript:
        replies = tuple(replace(reply, messages=()) for reply in self.replies)
        if len(replies) == 1:
            return replies[0]
        last = replies[-1]
        return replace(
            last,
            answer=MESSAGE_SEPARATOR.join(reply.answer for reply in replies if reply.answer),
            turns=self.turns,
            replies=replies,
            steps=tuple(step for reply in replies for step in reply.steps),
            opened_skill=any(reply.opened_skill for reply in replies) or last.opened_skill,
        )

    def hear(self, reply: Transcript) -> None:
        """Take the model's reply, and go on with the script if it has more."""
        self.replies.append(reply)
        script = self.job.task.case.turns
        if reply.is_answered and len(self.replies) <= len(script):
            self.say(script[len(self.replies) - 1])

    def say(self, text: str, *, simulated: bool = False) -> None:
        """Add a message of the user. An empty one leaves the conversation ended."""
        if not text:
            return
        last = self.replies[-1]
        if sum(is_simulated for _, is_simulated in self.messages) == MAX_SIMULATED_TURNS:
            self.replies[-1] = replace(last, state="cut", error="still asking after the user's last turn")
            return
        request = self.job.request.followed_by(*map(_sendable, last.messages), UserMessage(text=text))
        self.job = replace(self.job, request=request, start=last.folder)
        self.messages.append((text, simulated))


def _sendable(message: Message) -> Message:
    """Give a silent reply some text, since providers refuse a conversation with an empty message."""
    if isinstance(message, Reply) and not message.text.strip() and not message.tool_calls:
        return message.model_copy(update={"text": render("no_message")})
    return message
