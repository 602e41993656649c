"""The requests, replies and protocols that callers and providers share."""

import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, Protocol, Self, runtime_checkable

from pydantic import BaseModel, ConfigDict, Field, field_validator

JsonObject = dict[str, Any]
Stop = Literal["done", "tool", "cut", "refused", "garbled"]


class Frozen(BaseModel):
    """The base of immutable data that is stored in a file or sent to a model."""

    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )


class Compact(Frozen):
    """The base of data that a sweep holds tens of thousands of, and that must therefore be small."""

    def model_post_init(self, context: object) -> None:
        # The set of given fields takes most of an instance's memory, and immutable instances can share it.
        object.__setattr__(self, "__pydantic_fields_set__", _shared_set(frozenset(self.model_fields_set)))


@cache
def _shared_set(fields: frozenset[str]) -> set[str]:
    return set(fields)


class Attachment(Frozen):
    """An image or a PDF."""

    name: str
    media_type: str
    data: bytes
    pages: int = 1
    """The number of pages, which sets the most tokens that it can take."""
    label: str | None = None
    """Tells the model what it is. It is sent just before the attachment, where the API allows that."""


class Tool(Frozen):
    """A function that the model may call."""

    name: str
    description: str
    parameters: JsonObject
    """A JSON Schema of an object."""


class ToolCall(Frozen):
    """The model's request to run a tool."""

    id: str
    name: str
    arguments: JsonObject
    """Empty when the model wrote something that is not a JSON object."""


class ToolResult(Frozen):
    """What a tool returned for one call."""

    call: ToolCall
    text: str


class Step(Frozen):
    """One use of a tool, as a transcript shows it."""

    said: str = ""
    """What the model wrote before it called the tool."""
    tool: str
    arguments: JsonObject
    result: str


class Software(Frozen):
    """Programs that a sandbox is lent. They keep their own paths there, as scripts name their interpreter."""

    folders: tuple[Path, ...] = ()
    """Everything that must be readable."""
    path: tuple[Path, ...] = ()
    """The folders that go before the system's on the PATH."""
    node_modules: tuple[Path, ...] = ()

    @property
    def variables(self) -> dict[str, str]:
        """The environment variables, besides the PATH, by which programs find their libraries."""
        return {"NODE_PATH": os.pathsep.join(map(str, self.node_modules))} if self.node_modules else {}


class WorkingDirectory(Frozen):
    """Where an agent CLI works. Unlike an API, it brings its own tools and does a whole trial in one call."""

    folder: Path
    """Holds the input files, and afterwards what the agent made."""
    skills: dict[str, Path] = {}
    """The skills to install for the CLI, by name."""
    tools: Literal["none", "files", "shell"] = "none"
    network: bool = False
    hidden: tuple[Path, ...] = ()
    """What the agent must not be able to read, besides the user's home."""
    until_opened: str | None = None
    """Stop as soon as this skill is opened."""
    max_turns: int = 40
    commands: Path | None = None
    """A folder of programs that come first on the PATH of the agent's shell."""
    trace_variable: str | None = None
    """The variable that names a file where those programs list their calls. Steps then end with that list."""
    software: Software = Software()
    use_tool: Callable[[ToolCall], Awaitable[str]] | None = Field(default=None, exclude=True)
    """Carries out the agent's calls of the request's tools, which are named `mcp__server__tool`."""


class Usage(Frozen):
    """Token counts, with the same meaning on every provider."""

    input_tokens: int
    """The total, including cache reads and writes."""
    output_tokens: int
    """The total, including reasoning."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    requests: tuple["Usage", ...] = ()
    """The counts of each request, where these are the sum of several, as in a run of an agent CLI."""


class Reply(Frozen):
    """One reply of a model. Anything that was billed is a reply, even if it is empty or unusable."""

    text: str
    stop: Stop = "done"
    """`cut`: it reached a token limit. `garbled`: the provider says that the output is invalid.

    `refused`: the provider blocked it. A refusal that the model writes is an answer, and is `done`.
    """
    block_reason: str | None = None
    """The provider's own name or category for a block."""
    usage: Usage | None = None
    """None when the provider did not say."""
    model: str | None = None
    """The model and version that served it."""
    cost_usd: float | None = None
    """The bill, where the provider states it. It is used instead of any price table."""
    tool_calls: tuple[ToolCall, ...] = ()
    turn: Any = None
    """The provider's own JSON for a reply with tool calls, or an agent CLI's session.

    It must be sent back unchanged.
    """
    steps: tuple[Step, ...] = ()
    """What an agent CLI did."""
    opened: tuple[str, ...] = ()
    """The skills that an agent CLI opened, in order."""
    pause_seconds: float | None = Field(default=None, exclude=True)
    """The time until a used-up rate limit resets, when the response's headers report one."""
    seconds: float | None = Field(default=None, exclude=True)
    """The model's own time, from an adapter whose calls also wait for each other."""

    @field_validator("text", mode="before")
    @classmethod
    def _storable(cls, text: object) -> object:
        """Replace lone surrogates, which JSON can carry but UTF-8 cannot."""
        return text.encode(errors="replace").decode() if isinstance(text, str) else text


class UserMessage(Frozen):
    """What the user says in one turn."""

    text: str
    attachments: tuple[Attachment, ...] = ()
    shared_characters: int = 0
    """How much of the text other requests begin with too, so that it is worth caching."""


class ToolResults(Frozen):
    """What the tools returned, for each call in the reply before this message."""

    results: tuple[ToolResult, ...]


Message = UserMessage | Reply | ToolResults


class Request(Frozen):
    """A conversation so far, which the model is asked to continue."""

    messages: tuple[Message, ...]
    """Begins with the user's task. Each reply of the model is followed by tool results or by the user."""
    system: str = ""
    max_tokens: int
    json_schema: JsonObject | None = None
    """The shape of the reply. It is self-contained, requires every property and allows no others."""
    tools: tuple[Tool, ...] = ()
    urgent: bool = False
    """Whether other work waits for this call, in which case it never goes in a batch."""
    nested: bool = False
    """Whether a call in flight waits for this one, which must then not wait for calls in flight."""
    workdir: WorkingDirectory | None = None

    # The client fills in the rest.
    model: str = ""
    """The provider's own id for the model."""
    effort: str | None = None
    cache: Literal["short", "long"] | None = None
    """Asks for the conversation to be cached. A `long` cache must outlast the queue of a batch."""
    on_begin: Callable[[], None] | None = Field(default=None, exclude=True)
    """When this is set, stream the reply and call it at the first token, when the cache can be read."""

    @classmethod
    def of(cls, prompt: str, attachments: tuple[Attachment, ...] = (), **fields: Any) -> Self:
        """Begin a conversation with one message from the user."""
        return cls(messages=(UserMessage(text=prompt, attachments=attachments),), **fields)

    def followed_by(self, *messages: Message) -> Self:
        return self.model_copy(update={"messages": (*self.messages, *messages)})

    def with_max_tokens(self, max_tokens: int) -> Self:
        return self.model_copy(update={"max_tokens": max_tokens})

    @property
    def prompt(self) -> str:
        """The text of the user's first message."""
        return self.messages[0].text if isinstance(self.messages[0], UserMessage) else ""

    @property
    def latest(self) -> UserMessage:
        """The user's last message."""
        return next(message for message in reversed(self.messages) if isinstance(message, UserMessage))

    @property
    def shared_prompt(self) -> str:
        """The beginning of the prompt that other requests have too."""
        first = self.messages[0]
        return first.text[: first.shared_characters] if isinstance(first, UserMessage) else ""

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        """The images and PDFs of all the user's messages."""
        from_user = [message for message in self.messages if isinstance(message, UserMessage)]
        return tuple(attachment for message in from_user for attachment in message.attachments)

    @property
    def turn(self) -> int:
        """How many times the model has replied so far."""
        return len(self.messages) // 2

    @property
    def text(self) -> str:
        """All the text that counts as input. Attachments are counted by their pages instead."""
        specifications = self.model_dump_json(include={"json_schema", "tools"}, exclude_defaults=True)
        labels = [attachment.label or "" for attachment in self.attachments]
        later = [
            message.model_dump_json(exclude={"attachments"}, exclude_defaults=True)
            for message in self.messages[1:]
        ]
        return "".join([self.system, self.prompt, specifications, *labels, *later])

    @property
    def pages(self) -> int:
        return sum(attachment.pages for attachment in self.attachments)


class Provider(Protocol):
    """Anything that can answer a request."""

    async def complete(self, request: Request) -> Reply:
        """Make one attempt, and raise a `ProviderError` if there is no reply."""


@dataclass(frozen=True)
class Endpoint:
    """Where an adapter connects. A field that is None is left to the SDK's variable or default."""

    base_url: str | None = None
    api_key: str | None = None


@dataclass(frozen=True)
class Limits:
    """What a model is known not to do. The defaults assume no limit, as gateways often tell none."""

    context_window: int | None = None
    output_tokens: int | None = None
    lacks_efforts: frozenset[str] = frozenset()
    lacks_schemas: bool = False


@runtime_checkable
class Checkable(Protocol):
    """A provider that can tell, free of charge, whether calls would work."""

    async def check(self, model: str) -> Limits | None:
        """Return the model's known limits, or raise `Denied` if it is certain that calls would fail."""


@runtime_checkable
class Closeable(Protocol):
    """A provider that holds connections or other resources."""

    async def aclose(self) -> None: ...


@dataclass(frozen=True)
class Submission:
    """What is known of a batch before the provider has given it an id."""

    label: str
    requests: int
    time: float
    """When it was sent, in seconds since the epoch."""


@runtime_checkable
class Batching(Protocol):
    """A provider with a batch API."""

    async def submit(self, requests: Mapping[str, Request], label: str = "") -> str:
        """Start a batch of requests for one model, keyed by up to 64 hex digits, and return its id."""

    async def find(self, submission: Submission) -> list[str]:
        """Return the ids of the batches that this submission may have started, oldest first."""

    async def collect(self, batch_id: str) -> Mapping[str, Reply | Exception] | None:
        """Return each key's reply or error, or None while the batch runs. An expired key may be absent."""
