"""The interface of a solver, and the work that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Hashable

from skillbench.core import keys
from skillbench.core.case import Case
from skillbench.core.estimate import ExpectedCall
from skillbench.core.transcript import Transcript
from skillbench.solvers.opening import opening_request
from skillbench.solvers.task import Job, Task
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request

USUAL_ANSWER_TOKENS = 1_320
"""Real answers average 5,300 bytes. docs/costs.md gives the source of these figures."""
USUAL_TOKENS_PER_TURN = 900
USUAL_TURNS_WITH_TOOLS = (2, 4, 8)


class Solver(ABC):
    """Produces the transcript of a job. It never sees the assertions or the expected output."""

    stage = "generate"
    """The name under which its calls are billed."""
    offers_tools = True
    """Whether planning chooses tools for each case."""
    calls_model = True

    @abstractmethod
    async def solve(self, job: Job, client: ModelClient) -> Transcript:
        """Do the job. Raise a `ProviderError` or a `SandboxError` if that is not possible."""

    @abstractmethod
    def recall(self, job: Job, client: ModelClient) -> Transcript | None:
        """Return the transcript if `solve` could get it without paying."""

    def expected_calls(self, job: Job) -> list[ExpectedCall]:
        """List the calls that `solve` would make if nothing were remembered, for the estimate."""
        if job.request.tools:
            return [ExpectedCall(job.request, USUAL_TOKENS_PER_TURN, turns=USUAL_TURNS_WITH_TOOLS)]
        return [ExpectedCall(job.request, USUAL_ANSWER_TOKENS)]

    def first_request(self, task: Task) -> Request:
        return opening_request(task)

    def twin_key(self, task: Task, request: Request) -> Hashable:
        """Tasks with equal keys are twins. They take successive draws, so that they share no answer."""
        return request.system, request.messages, task.surroundings

    def draw(self, task: Task, sample: str, twin: int, run: int) -> str:
        return keys.answer_draw(sample, task.surroundings, twin, run)

    def has_log(self, case: Case) -> bool:
        """Whether its transcripts of a case have tool calls, even though planning gave the case no tools."""
        return False

    @property
    def fingerprint(self) -> str | None:
        """Identifies whatever the solver brings to a plan besides its cases and arms."""
        return None
