"""Gets the answer to a task: one call, a loop of calls and tools, or one run of an agent CLI."""

import asyncio
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from skillbench.core.skill import Skill
from skillbench.core.trial import Output, State, Trial
from skillbench.sandbox.documents import text_of
from skillbench.sandbox.scratch import copy_folder, lay_out, produced, removed, stage_skill, temporary_folder
from skillbench.sandbox.shell import SKILL
from skillbench.sandbox.toolbox import Toolbox
from skillbench.solvers.base import Task
from skillbench_providers.client import ModelClient
from skillbench_providers.journal import Journal
from skillbench_providers.keys import call_key
from skillbench_providers.types import (
    Frozen,
    Reply,
    Request,
    Step,
    ToolResult,
    ToolResults,
    WorkingDirectory,
)

ENDINGS: dict[str, tuple[State, str | None]] = {
    "done": ("done", None),
    "refused": ("done", None),
    "cut": ("cut", "out of tokens"),
    "tool": ("cut", "out of turns"),
    "garbled": ("failed", "the provider twice returned a malformed reply"),
}


@dataclass(frozen=True)
class Answer:
    reply: Reply
    """The last. If it still asks for tools, the turns ran out."""
    steps: tuple[Step, ...] = ()
    folder: Path | None = None
    """As the trial left it."""

    def as_trial(self, task: Task, run: int) -> Trial:
        state, error = ENDINGS[self.reply.stop]
        files, folder = task.case.files, self.folder
        return Trial(
            case=task.case.slug,
            arm=task.arm.label,
            run=run,
            state=state,
            error=error,
            answer=self.reply.text,
            outputs=tuple(Output(*each) for each in produced(folder, files).items()) if folder else (),
            removed=tuple(removed(folder, files)) if folder else (),
            folder=folder,
            steps=self.steps,
            opened_skill=self._opened(task.arm.skill) if task.kit.on_demand and task.arm.skill else None,
        )

    def _opened(self, skill: Skill) -> bool:
        return skill.name in self.reply.opened or any(
            f"{SKILL}/SKILL.md" in str(s.arguments) for s in self.steps
        )


class Record(Frozen):
    """A finished trial with a folder, as the journal keeps it."""

    calls: tuple[str, ...]
    steps: tuple[Step, ...]
    folder: str


async def answer(task: Task, draw: str, tab: ModelClient, store: Path, hidden: tuple[Path, ...]) -> Answer:
    """`store` keeps trials' folders. Raises `ProviderError` or `SandboxError`."""
    if not task.kit.has_folder:
        return Answer(await _call(tab, task.request, draw))
    journal, epoch, key = tab.caller.journal, tab.caller.epoch, call_key(tab.model, task.request, draw)
    if (record := record_of(journal, key, epoch, store)) and (reply := tab.recall(record.calls)):
        return Answer(reply, record.steps, store / record.folder)
    name = uuid.uuid4().hex
    with temporary_folder() as folder, staged(task.arm.skill) as skill:
        lay_out(folder, task.case.files)
        done = await (
            _delegate(task, tab, folder, skill, hidden)
            if task.kit.agent
            else _loop(task, draw, tab, folder, skill)
        )
        await asyncio.to_thread(copy_folder, folder, store / name)
    record = Record(calls=tuple(receipt.key for receipt in tab.receipts), steps=done.steps, folder=name)
    journal.keep(key, epoch, record.model_dump_json())
    return replace(done, folder=store / name)


def record_of(journal: Journal, key: str, epoch: int, store: Path) -> Record | None:
    record = Record.model_validate_json(kept) if (kept := journal.kept(key, epoch)) else None
    return record if record and (store / record.folder).is_dir() else None


@contextmanager
def staged(skill: Skill | None) -> Iterator[Path | None]:
    if not skill:
        yield None
        return
    with temporary_folder() as folder:
        stage_skill(skill, folder)
        yield folder


async def _call(tab: ModelClient, request: Request, draw: str) -> Reply:
    reply = await tab.call(request, draw)
    # A malformed reply is the provider's fault, and not the model's answer.
    return await tab.call(request, f"{draw}/again") if reply.stop == "garbled" else reply


async def _loop(task: Task, draw: str, tab: ModelClient, folder: Path, skill: Path | None) -> Answer:
    """Each turn is journalled too, so a trial that was stopped midway replays up to there for nothing."""
    kit, request, steps = task.kit, task.request, list[Step]()
    toolbox = Toolbox(folder, skill, kit.sandbox if kit.tools == "shell" else None, kit.network, text_of)
    while (reply := await _call(tab, request, draw)).stop == "tool" and len(
        request.exchanges
    ) + 1 < kit.max_turns:
        results = tuple([ToolResult(call=call, text=await toolbox.use(call)) for call in reply.tool_calls])
        steps += [
            Step(
                said="" if number else reply.text,
                tool=each.call.name,
                arguments=each.call.arguments,
                result=each.text,
            )
            for number, each in enumerate(results)
        ]
        request = request.followed_by(reply, ToolResults(results=results))
    return Answer(reply, tuple(steps))


async def _delegate(
    task: Task, tab: ModelClient, folder: Path, skill: Path | None, hidden: tuple[Path, ...]
) -> Answer:
    kit, skills = task.kit, {task.arm.skill.name: skill} if task.arm.skill and skill else {}
    workdir = WorkingDirectory(
        folder=folder,
        skills=skills,
        tools=kit.tools,
        network=kit.network,
        hidden=hidden,
        max_turns=kit.max_turns,
    )
    # Its reply is no use without the files that came with it, so it is only ever recalled with its record.
    reply = await tab.call(task.request.model_copy(update={"workdir": workdir}), uuid.uuid4().hex)
    return Answer(reply, reply.steps)
