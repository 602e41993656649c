"""What a test's brain is shown, and what it may answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Call:
    """A request to a model, the same whichever format it came in."""

    wire: Literal["anthropic", "responses", "chat", "gemini", "ollama"]
    model: str
    system: str = field(repr=False)
    prompt: str
    """The user's first message."""
    turns: list[tuple[str, str]] = field(repr=False)
    """The whole conversation, as (role, text). The roles are `user`, `assistant` and `tool`."""
    schema: dict | None
    tools: list[str]
    tool_results: list[str]
    attachments: list[str]
    """Their media types."""
    max_tokens: int | None
    effort: str | None
    batch: bool
    stream: bool
    headers: Mapping[str, str] = field(repr=False)
    """With names in lower case."""
    body: dict = field(repr=False)


@dataclass(frozen=True)
class Say:
    """A reply. One that is longer than the call's `max_tokens` is cut there."""

    text: str = ""
    stop: Literal["done", "cut", "refused", "garbled"] = "done"
    block_reason: str | None = None
    """The category of a block, in the formats that give one."""
    tool_calls: Sequence[tuple[str, dict]] = ()
    output_tokens: int | None = None
    """Reasoning included. By default, counted from the reply."""
    reasoning_tokens: int = 0
    served: str | None = None
    """The model that the reply names, if not the one asked for."""
    first_token_seconds: float = 0
    seconds: float = 0
    """From the first token to the last."""
    until: Callable[[], bool] = lambda: True
    """A reply that has begun does not end before this holds. For tests of order, which need no timing."""
    usage: bool = True
    """False leaves the token counts out of the reply. It is billed all the same."""


@dataclass(frozen=True)
class Fault:
    """A failure, which is never billed. `expired` is for the items of a batch."""

    kind: Literal[
        "throttled",
        "overloaded",
        "server_error",
        "bad_key",
        "forbidden",
        "no_money",
        "bad_request",
        "unknown_model",
        "dropped",
        "stream_ends_early",
        "error_in_200",
        "empty_200",
        "expired",
    ]
    retry_after: float | None = None
    message: str | None = None

    def in_batch(self) -> "Fault":
        """An item of a batch has no connection to break, so those faults become the server's own."""
        broken = self.kind in ("dropped", "stream_ends_early", "error_in_200", "empty_200")
        return Fault("server_error") if broken else self
