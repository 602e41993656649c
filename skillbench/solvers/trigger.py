"""Probes whether a model opens a skill that is listed among others."""

import re
from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from skillbench.core import keys
from skillbench.core.estimate import ExpectedCall
from skillbench.core.skill import Skill
from skillbench.core.transcript import Transcript
from skillbench.sandbox.scratch import stage_skill, temporary_folder
from skillbench.sandbox.toolbox import tool_spec
from skillbench.solvers.base import Solver
from skillbench.solvers.replies import ending_of, next_reply, recall_reply
from skillbench.solvers.task import Job, Task
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.keys import digest
from skillbench_providers.types import (
    Reply,
    Request,
    Step,
    ToolCall,
    ToolResult,
    ToolResults,
    UserMessage,
    WorkingDirectory,
)

MAX_TURNS = 5
MAX_TOKENS = 4_000
USUAL_TOKENS = 60
OPEN_SKILL = "open_skill"
# A model that has written this much of an answer has chosen not to open anything first.
COMMITTED_CHARACTERS = 400
QUESTION_MARK = re.compile(r"\?(?!\w)|[\uff1f\u061f]")


@dataclass(frozen=True)
class TriggerProbe(Solver):
    """The case's prompt is the query. The transcript says in `opened_skill` whether the skill fired."""

    others: Sequence[Skill]
    """The skills to list beside the arm's."""
    agent: bool = False

    stage = "trigger"
    offers_tools = False

    async def solve(self, job: Job, client: ModelClient) -> Transcript:
        if self.agent:
            return await self._ask_agent(job, client)
        request: Request | None = job.request
        replies = []
        while request:
            replies.append(await next_reply(client, request, job.draw))
            request = self._next_request(job.task, request, replies[-1])
        return self._transcript(job.task, replies)

    def recall(self, job: Job, client: ModelClient) -> Transcript | None:
        request: Request | None = job.request
        replies = []
        while request:
            if not (reply := recall_reply(client, request, job.draw, may_be_silent=_has_opened)):
                return None
            replies.append(reply)
            request = self._next_request(job.task, request, reply)
        return self._transcript(job.task, replies)

    def expected_calls(self, job: Job) -> list[ExpectedCall]:
        return [ExpectedCall(job.request, USUAL_TOKENS, turns=(1, 1, 2))]

    def first_request(self, task: Task) -> Request:
        if self.agent:  # It lists the skills itself.
            return Request.of(task.case.prompt, max_tokens=MAX_TOKENS)
        return Request.of(
            task.case.prompt,
            system=render("trigger", skills=self._listed(task)),
            tools=(tool_spec(OPEN_SKILL, render("tool_open_skill"), name="string"),),
            max_tokens=MAX_TOKENS,
        )

    def twin_key(self, task: Task, request: Request) -> Hashable:
        skill = task.arm.needed_skill
        return task.case.slug, skill.name, skill.description

    def draw(self, task: Task, sample: str, twin: int, run: int) -> str:
        draw = keys.probe_draw(sample, task.case, twin, run)
        return keys.agent_probe_draw(draw, task.arm.needed_skill, self._listed(task)) if self.agent else draw

    @property
    def fingerprint(self) -> str:
        return digest(*(other.digest for other in self.others))

    def _listed(self, task: Task) -> list[Skill]:
        skill = task.arm.needed_skill
        others = [other for other in self.others if other.name != skill.name]
        return sorted([skill, *others], key=lambda each: each.name)

    def _next_request(self, task: Task, request: Request, reply: Reply) -> Request | None:
        """Go on until the skill is opened or the model answers. Opening another skill settles nothing."""
        names = [_skill_named_in(call) for call in reply.tool_calls]
        if task.arm.needed_skill.name in names or request.turn + 1 == MAX_TURNS:
            return None
        if reply.stop != "tool":
            # A model that asks what is meant has not chosen yet, so it is told once to go ahead.
            go_ahead = UserMessage(text=render("trigger_go_ahead"))
            is_asking = ending_of(reply)[0] == "done" and _is_question(reply.text)
            return (
                request.followed_by(reply, go_ahead)
                if is_asking and go_ahead not in request.messages
                else None
            )
        texts = {skill.name: skill.text for skill in self._listed(task)}
        results = [
            ToolResult(call=call, text=texts.get(name, "?"))
            for call, name in zip(reply.tool_calls, names, strict=True)
        ]
        return request.followed_by(reply, ToolResults(results=tuple(results)))

    async def _ask_agent(self, job: Job, client: ModelClient) -> Transcript:
        task = job.task
        with ExitStack() as cleanup:
            folders = {}
            for skill in self._listed(task):
                folders[skill.name] = cleanup.enter_context(temporary_folder())
                stage_skill({"SKILL.md": skill.text.encode()}, folders[skill.name])
            workdir = WorkingDirectory(
                folder=cleanup.enter_context(temporary_folder()),
                skills=folders,
                tools="files",
                hidden=task.hidden,
                until_opened=task.arm.needed_skill.name,
                max_turns=MAX_TURNS,
            )
            reply = await next_reply(
                client,
                job.request.model_copy(update={"workdir": workdir}),
                job.draw,
                may_be_silent=_has_opened,
            )
        return self._transcript(task, [reply])

    def _transcript(self, task: Task, replies: Sequence[Reply]) -> Transcript:
        last = replies[-1]
        listed = {skill.name for skill in self._listed(task)}
        asked_for = [_skill_named_in(call) for reply in replies for call in reply.tool_calls]
        opened = [name for name in (*asked_for, *last.opened) if name in listed]
        fired = task.arm.needed_skill.name in opened

        state, error = ending_of(last)
        was_at_work = last.stop == "tool" or bool(last.steps) or len(last.text) >= COMMITTED_CHARACTERS
        if state == "blocked":
            error = f"the provider blocked the reply: {error or 'no reason given'}; --fresh asks for it again"
        if not fired and state != "done" and not (state == "cut" and was_at_work):
            return Transcript(state=state, error=error or f"the reply was {state}", answer=last.text)
        steps = tuple(Step(tool=OPEN_SKILL, arguments={"name": name}, result="") for name in opened)
        return Transcript(answer=last.text, steps=steps, opened_skill=fired)


def _is_question(text: str) -> bool:
    """Whether a reply asks something, and is too short to be an answer that ends with an offer."""
    return len(text) < COMMITTED_CHARACTERS and bool(QUESTION_MARK.search(text))


def _has_opened(reply: Reply) -> bool:
    """An agent that is stopped as it opens the skill has written nothing."""
    return bool(reply.opened)


def _skill_named_in(call: ToolCall) -> str:
    return str(call.arguments.get("name")) if call.name == OPEN_SKILL else ""
