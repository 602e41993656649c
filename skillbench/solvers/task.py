"""The work that a solver is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from skillbench.core import keys
from skillbench.core.arm import Arm
from skillbench.core.case import Case
from skillbench.core.tools import ToolConfig
from skillbench.sandbox.engines import sandbox_for
from skillbench.sandbox.outputs import named_output_folders
from skillbench.sandbox.scratch import copy_folder, lay_out, produced
from skillbench.sandbox.shell import Sandbox
from skillbench.sandbox.toolbox import Environment, Toolset, TrialState
from skillbench.sandbox.toolsets import toolsets_for
from skillbench.solvers.user import SimulatedUser
from skillbench_providers.catalog import Model
from skillbench_providers.client import ModelClient
from skillbench_providers.priority import Priority
from skillbench_providers.types import Request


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
    software: tuple[Path, ...] = ()
    """The installations that the sandbox is lent."""
    servers: tuple[Toolset, ...] = ()
    """The tools of real MCP servers."""
    supporting_model: Model
    """The model that plays the user and any mock tool."""
    user: SimulatedUser | None = None
    is_attended: bool = False
    """If this is False, a model with tools is told that nobody can answer its questions."""
    prepared: Path | None = None
    """The folder that the case's set-up made, once it has been run."""

    @property
    def sandbox(self) -> Sandbox | None:
        return sandbox_for(self.hidden, self.software)

    @cached_property
    def inputs(self) -> dict[str, bytes]:
        """The files that a trial starts with, by relative path."""
        if self.prepared:
            return {name: path.read_bytes() for name, path in produced(self.prepared, {}).items()}
        return self.case.file_contents

    @property
    def skill_files(self) -> Mapping[str, bytes]:
        return self.arm.files

    @property
    def instructions(self) -> str:
        """All that the user and the skills say, in which to look for the places of results."""
        documents = [
            data.decode(errors="replace") for name, data in self.skill_files.items() if name.endswith(".md")
        ]
        return "\n".join([self.case.prompt, *self.case.turns, *documents])

    @cached_property
    def toolsets(self) -> list[Toolset]:
        """The tools that we run. An agent CLI brings its own tools for files and the shell."""
        return toolsets_for(self.tools, self.case.mocks, self.servers)

    @cached_property
    def surroundings(self) -> str:
        """A hash of everything that a trial can reach and that its request does not hold."""
        fingerprints = [*(toolset.fingerprint for toolset in self.toolsets), self.arm.siblings_digest]
        # Trials from before these folders were kept have lost the files that they saved there.
        fingerprints += named_output_folders(self.case.prompt)
        setup = keys.case_setup(self.case, self.software, network=self.tools.network)
        return keys.surroundings(self.case, self.arm.skill, self.tools, fingerprints, setup)


@dataclass(frozen=True, kw_only=True)
class Job:
    """One run of a task, which becomes one trial."""

    task: Task
    request: Request
    """The first request of the conversation."""
    run: int
    draw: str
    """Tells this job's calls apart from those of other jobs with the same request."""
    start: Path | None = None
    """The stored folder that the job starts from: what the set-up made, or what the last turn left."""
    place: Priority
    """Its position in the queue."""
    state: TrialState = field(default_factory=TrialState, compare=False)
    """It is shared by the jobs of all the turns of one trial."""

    def lay_out(self, folder: Path) -> None:
        """Fill an empty working folder with what the job starts from."""
        if self.start:
            copy_folder(self.start, folder)
        else:
            lay_out(folder, self.task.inputs)


def environment_for(job: Job, client: ModelClient, folder: Path, skill: Path | None) -> Environment:
    """Gather what the tools of one trial work on."""
    player = client.for_other_work(job.task.supporting_model, "mock")
    return Environment(folder, skill, job.task.sandbox, partial(player.call, draw=job.draw), job.state)
