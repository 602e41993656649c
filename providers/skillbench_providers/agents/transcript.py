"""What a run has done so far, gathered from the events that its CLI prints."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection

from skillbench_providers.adapters.failures import ErrorReply
from skillbench_providers.errors import Denied, ProviderError, Unavailable
from skillbench_providers.types import JsonObject, Reply, Step, Stop, Usage, WorkingDirectory

# A CLI puts these in its own words, and often leaves out the status.
_WILL_NOT_PASS = re.compile(
    r"hit your .{0,30}limit|usage limit|limit reached|out of .{0,20}(usage|credits)|monthly allowance"
    r"|quota exceeded|log(ged)? ?in\b|sign(ing)? in again|sandbox required"
    r"|model.{0,80}(does not exist|is not supported)",
    re.IGNORECASE,
)


class Transcript(ABC):
    def __init__(self, workdir: WorkingDirectory) -> None:
        self.workdir = workdir
        self.said = ""
        """What the model has written since it last used a tool."""
        self.steps: dict[str, Step] = {}
        self.opened: list[str] = []
        self.model: str | None = None

    @abstractmethod
    def read(self, event: JsonObject) -> Reply | None:
        """Take in one event. Return the reply if the run should end here, or raise a `ProviderError`."""

    def begin_step(self, key: str, tool: str, arguments: JsonObject) -> None:
        self.steps[key] = Step(said=self.said, tool=tool, arguments=arguments, result="")
        self.said = ""

    def end_step(self, key: str, result: str) -> None:
        self.steps[key] = self.steps[key].model_copy(update={"result": result})

    def reply(self, usage: Usage | None, stop: Stop = "done") -> Reply:
        return Reply(
            text=self.said,
            stop=stop,
            # A CLI counts as 0 what the server did not report.
            usage=usage if usage and usage.input_tokens else None,
            model=self.model,
            steps=tuple(self.steps.values()),
            opened=tuple(dict.fromkeys(self.opened)),
        )

    def failure(self, words: str, status: int | None) -> ProviderError:
        error: ProviderError
        if _WILL_NOT_PASS.search(words) and "rate limit" not in words.lower():
            error = Denied(words)
        elif status:
            error = ErrorReply(status, words).classify()
        else:
            error = Unavailable(words, maybe_billed=True)
        error.maybe_billed |= bool(self.steps or self.said)
        return error


def refuse_strangers(names: Collection[str]) -> None:
    if names:
        raise Denied(
            f"it loaded {', '.join(sorted(names))}, which would be in both arms. Remove what the machine's "
            "or your organisation's settings add to it, or use the model through its API."
        )


def no_sandbox(reason: str) -> Denied:
    return Denied(f"its sandbox does not start here, so it cannot have a shell: {reason.strip()}")
