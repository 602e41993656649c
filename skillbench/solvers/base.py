"""The interface of a solver, and the work that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skillbench.core import keys
from skillbench.core.arm import Arm
from skillbench.core.case import Case
from skillbench.core.estimate import ExpectedCall
from skillbench.core.tools import ToolConfig
from skillbench.core.transcript import Transcript
from skillbench.sandbox.toolbox import Toolset
from skillbench.sandbox.toolsets import toolsets_for
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.priority import Priority
from skillbench_providers.types import Request

MAX_INLINED_BYTES = 64_000
USUAL_ANSWER_TOKENS = 700
USUAL_TURNS_WITH_TOOLS = (1, 4, 10)


@dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    """One case under one arm."""

    case: Case
    arm: Arm
    tools: ToolConfig
    max_tokens: int
    store: Path
    """Where the folders of finished trials are kept."""
    hidden: tuple[Path, ...]
    """The paths that no trial may read."""

    @cached_property
    def inputs(self) -> dict[str, bytes]:
        """The files that a trial starts with, by relative path."""
        return {file.path: file.data for file in self.case.files}

    @property
    def skill_files(self) -> Mapping[str, bytes]:
        return self.arm.skill.files if self.arm.skill else {}

    @cached_property
    def toolsets(self) -> list[Toolset]:
        """The tools that we run. An agent CLI brings its own."""
        return [] if self.tools.agent else toolsets_for(self.tools)

    @cached_property
    def surroundings(self) -> str:
        """A hash of everything that a trial can reach and that its request does not hold."""
        fingerprints = [toolset.fingerprint for toolset in self.toolsets]
        return keys.surroundings(self.case, self.arm.skill, self.tools, fingerprints)


@dataclass(frozen=True, kw_only=True)
class Job:
    """One run of a task, which becomes one trial."""

    task: Task
    request: Request
    """The first request of the conversation."""
    run: int
    draw: str
    """Tells this job's calls apart from those of other jobs with the same request."""
    place: Priority
    """Its position in the queue."""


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
        tokens = min(USUAL_ANSWER_TOKENS, job.request.max_tokens)
        if job.request.tools:
            return [ExpectedCall(job.request, tokens, turns=USUAL_TURNS_WITH_TOOLS)]
        return [ExpectedCall(job.request, tokens)]

    def first_request(self, task: Task) -> Request:
        """Build the request that opens the conversation. Between arms, only its system prompt differs."""
        case = task.case
        inlined = [file for file in case.files if file.text is not None]
        if task.tools.has_tools and sum(len(file.data) for file in inlined) > MAX_INLINED_BYTES:
            inlined = []
        return Request.of(
            render("task", prompt=case.prompt, inlined=inlined, files=case.files, tools=task.tools.has_tools),
            case.attachments,
            system=task.arm.system_prompt(task.tools),
            tools=tuple(tool for toolset in task.toolsets for tool in toolset.tools),
            max_tokens=task.max_tokens,
        )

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
