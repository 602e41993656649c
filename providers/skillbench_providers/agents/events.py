"""Build a reply from the events that an agent CLI prints while it runs."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from io import BytesIO
from typing import IO, ClassVar

from skillbench_providers.adapters.failures import ErrorReply
from skillbench_providers.errors import Denied, ProviderError, Unavailable
from skillbench_providers.types import JsonObject, Reply, Step, Stop, Usage, WorkingDirectory

# Failures that no retry will mend. A CLI puts them in its own words, and often leaves out the status.
_PERMANENT_FAILURE = re.compile(
    r"hit your .{0,30}limit|usage limit|limit reached|out of .{0,20}(usage|credits)|monthly allowance"
    r"|quota exceeded|log(ged)? ?in\b|sign(ing)? in again|sandbox required"
    r"|model.{0,80}(does not exist|is not supported)",
    re.IGNORECASE,
)
MAX_TRACE_BYTES = 1_000_000
_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens")


class EventParser(ABC):
    """Reads the events of one run, and keeps what the agent has said and done so far."""

    shell_tool: ClassVar[str]
    """The name of the CLI's shell in a step."""

    def __init__(self, workdir: WorkingDirectory) -> None:
        self.workdir = workdir
        self.messages: list[str] = []
        """What the model has written since it last used a tool."""
        self.steps: dict[str, Step] = {}
        self.opened: list[str] = []
        self.model: str | None = None
        self.trace: IO[bytes] = BytesIO()
        """The open file in which mock commands list their calls."""

    @abstractmethod
    def read(self, event: JsonObject) -> Reply | None:
        """Take in one event. Return the reply if the run should end here, or raise a `ProviderError`."""

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, self.messages))

    def begin_step(self, key: str, tool: str, arguments: JsonObject) -> None:
        """Record a use of a tool, with the text that came before it."""
        self.steps[key] = Step(said=self.text, tool=tool, arguments=arguments, result="")
        self.messages = []

    def end_step(self, key: str, result: str) -> None:
        """Record what a tool returned, followed by the mock commands that a shell has run."""
        if self.steps[key].tool == self.shell_tool and (calls := self.trace.read(MAX_TRACE_BYTES)):
            result = f"{result}\n{calls.decode(errors='replace')}".rstrip()
        self.steps[key] = self.steps[key].model_copy(update={"result": result})

    def reply(self, usage: Usage | None, stop: Stop = "done", block_reason: str | None = None) -> Reply:
        """Return the run so far as a reply."""
        return Reply(
            text=self.text,
            stop=stop,
            block_reason=block_reason,
            # A CLI counts as 0 what the server did not report.
            usage=usage if usage and usage.input_tokens else None,
            model=self.model,
            steps=tuple(self.steps.values()),
            opened=tuple(dict.fromkeys(self.opened)),
        )

    def failure(self, message: str, status: int | None) -> ProviderError:
        """Return the kind of error that the CLI's message, and the HTTP status if it gave one, stand for."""
        error: ProviderError
        if _PERMANENT_FAILURE.search(message) and "rate limit" not in message.lower():
            error = Denied(message)
        elif status:
            error = ErrorReply(status, message).classify()
        else:
            error = Unavailable(message, maybe_billed=True)
        error.maybe_billed |= bool(self.steps or self.text)
        return error


def add_up(usages: Sequence[Usage]) -> Usage:
    """Return the sum of each count."""
    return Usage.model_validate({name: sum(getattr(usage, name) for usage in usages) for name in _COUNTS})


def subtract(total: Usage, part: Usage) -> Usage:
    """Return what is left of each count."""
    return Usage.model_validate(
        {name: max(0, getattr(total, name) - getattr(part, name)) for name in _COUNTS}
    )


def itemize(total: Usage, requests: Sequence[Usage]) -> Usage:
    """Attach the counts of each request to a run's total, so that each request can be priced alone.

    Tokens in the total that belong to none of the requests are treated as one more request.
    """
    rest = subtract(total, add_up(requests))
    parts = [*requests, rest] if any(getattr(rest, name) for name in _COUNTS) else requests
    return Usage.model_validate({**dict(total), "requests": parts}) if len(parts) > 1 else total


def refuse_extras(names: Collection[str]) -> None:
    """Stop the run if the CLI has loaded skills, plugins or servers that we did not install."""
    if names:
        raise Denied(
            f"it loaded {', '.join(sorted(names))}, which would be in both arms. Remove what the machine's "
            "or your organisation's settings add to it, or use the model through its API."
        )


def sandbox_error(reason: str) -> Denied:
    """Return the error for a CLI whose own sandbox does not work."""
    return Denied(f"its sandbox does not start here, so it cannot have a shell: {reason.strip()}")
