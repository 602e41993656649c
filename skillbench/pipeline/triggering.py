"""Probes whether a model opens a skill that is listed among others.

The outcome is `Results` like any other: each query is a case with one assertion, and each probe a trial.
"""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from skillbench.core import options
from skillbench.core.arm import Arm
from skillbench.core.case import Query
from skillbench.core.concurrency import gather
from skillbench.core.errors import InputError, Problem, Unfinished
from skillbench.core.results import AssertionRecord, CaseRecord, Metadata, Results
from skillbench.core.skill import Skill
from skillbench.core.trial import Grade, Timing, Trial
from skillbench.loading.siblings import siblings
from skillbench.pipeline.session import Account
from skillbench.sandbox.scratch import temporary_folder
from skillbench.scorers.structured import THINKING_TOKENS, object_schema
from skillbench.solvers.conversation import staged
from skillbench.stats.triggers import CATEGORIES, summarise
from skillbench_prompts import render
from skillbench_providers.catalog import Model
from skillbench_providers.client import ModelClient
from skillbench_providers.errors import ProviderError, Stopped
from skillbench_providers.keys import digest
from skillbench_providers.types import (
    Reply,
    Request,
    Step,
    Tool,
    ToolResult,
    ToolResults,
    WorkingDirectory,
)

MAX_TURNS = 5
OPEN_SKILL = "open_skill"
# A model that has written this much of an answer has chosen not to open anything first.
COMMITTED_CHARACTERS = 400


@dataclass(frozen=True)
class Prober:
    model: Model
    queries: Sequence[Query]
    others: Sequence[Skill]
    account: Account
    hidden: tuple[Path, ...] = ()

    async def measure(
        self, arms: Sequence[Arm], runs: int, sample: str = "", only: Collection[str] | None = None
    ) -> Results:
        """Cases are named by the queries' numbers."""
        queries = {str(n): query for n, query in enumerate(self.queries, 1) if only is None or str(n) in only}
        trials = await gather(
            self._trial(Trial(case=name, arm=arm.label, run=run), arms[: side + 1], query, sample)
            for run in range(1, runs + 1)
            for name, query in queries.items()
            for side, arm in enumerate(arms)
        )
        stopped = self.account.caller.stopped
        metadata = Metadata(
            skill_name=arms[0].needed_skill.name,
            model=self.model.name,
            arms=tuple(arm.record for arm in arms),
            runs_per_configuration=runs,
            stopped=str(stopped) if stopped else None,
        )
        results = Results(metadata=metadata, cases=cases_for(self.queries), trials=tuple(trials))
        return results.only(queries.keys())

    async def control(self, skill: Skill, runs: int) -> None:
        """A model that never opens skills gives a recall of zero, which says nothing of a description."""
        by_name = replace(self, queries=[Query(render("trigger_control", skill=skill), should_trigger=True)])
        summary = summarise(await by_name.measure([Arm("skill", skill)], runs, "control"), "skill")
        if not summary.recall:
            why = summary.error or "it did not open the skill even when asked to by name. Try another model."
            raise Unfinished(f"The control query failed on {self.model.name}: {why}")

    async def _trial(self, trial: Trial, arms: Sequence[Arm], query: Query, sample: str) -> Trial:
        """For the last of the arms. Those before it that are listed alike take the earlier draws."""
        skill = arms[-1].needed_skill
        twins = sum(
            (arm.needed_skill.name, arm.needed_skill.description) == (skill.name, skill.description)
            for arm in arms
        )
        draw = f"{sample}/{twins}/{trial.case}/{trial.run}"
        tab = self.account.caller.tab(self.model, "trigger", (trial.run, int(trial.case), len(arms)))
        listed = sorted(
            [skill, *(other for other in self.others if other.name != skill.name)], key=lambda s: s.name
        )
        with self.account.progress.track((skill.digest, draw)):
            try:
                probe = self._delegate if self.model.vendor.agent else self._converse
                reply, opened = await probe(tab, skill, listed, query, draw)
            except ProviderError as error:
                return replace(
                    trial, state="not_run" if isinstance(error, Stopped) else "failed", error=str(error)
                )
        fired = skill.name in opened
        undecided = reply.stop == "cut" and len(reply.text) < COMMITTED_CHARACTERS and not reply.steps
        if not fired and (undecided or reply.stop == "garbled"):
            return replace(
                trial,
                state="cut" if undecided else "failed",
                answer=reply.text,
                error=f"the reply was {reply.stop}",
            )
        return replace(
            trial,
            answer=reply.text,
            opened_skill=fired,
            steps=tuple(Step(tool=OPEN_SKILL, arguments={"name": name}, result="") for name in opened),
            timing=Timing.of(self.model.name, tab.receipts),
            grades=(
                Grade(id="1", text=CATEGORIES[query.should_trigger], passed=fired == query.should_trigger),
            ),
        )

    async def _converse(
        self, tab: ModelClient, skill: Skill, listed: Sequence[Skill], query: Query, draw: str
    ) -> tuple[Reply, list[str]]:
        """Ends as soon as the skill is opened. Opening another one first settles nothing."""
        texts, opened = {each.name: each.text for each in listed}, list[str]()
        tool = Tool(
            name=OPEN_SKILL,
            description=render("tool_open_skill"),
            parameters=object_schema(name={"type": "string"}),
        )
        request = Request.of(
            system=render("trigger", skills=listed),
            prompt=query.prompt,
            tools=(tool,),
            max_tokens=THINKING_TOKENS,
        )
        for _ in range(MAX_TURNS):
            reply = await tab.call(request, draw)
            names = [
                str(call.arguments.get("name")) if call.name == OPEN_SKILL else ""
                for call in reply.tool_calls
            ]
            opened += [name for name in names if name in texts]
            if reply.stop != "tool" or skill.name in opened:
                break
            results = (
                ToolResult(call=call, text=texts.get(name, "?"))
                for call, name in zip(reply.tool_calls, names, strict=True)
            )
            request = request.followed_by(reply, ToolResults(results=tuple(results)))
        return reply, opened

    async def _delegate(
        self, tab: ModelClient, skill: Skill, listed: Sequence[Skill], query: Query, draw: str
    ) -> tuple[Reply, list[str]]:
        with ExitStack() as stack:
            skills = {
                each.name: folder
                for each in listed
                if (folder := stack.enter_context(staged(replace(each, references={}, resources={}))))
            }
            folder = stack.enter_context(temporary_folder())
            workdir = WorkingDirectory(
                folder=folder,
                skills=skills,
                tools="files",
                hidden=self.hidden,
                until_opened=skill.name,
                max_turns=MAX_TURNS,
            )
            request = Request.of(prompt=query.prompt, workdir=workdir, max_tokens=THINKING_TOKENS)
            reply = await tab.call(request, f"{draw}/{digest(skill.name, *(each.text for each in listed))}")
        return reply, list(reply.opened)


def cases_for(queries: Sequence[Query]) -> tuple[CaseRecord, ...]:
    return tuple(
        CaseRecord(
            eval_id=n,
            eval_name=str(n),
            prompt=query.prompt,
            category=side,
            assertions=(AssertionRecord(id="1", text=side),),
        )
        for n, query in enumerate(queries, 1)
        for side in [CATEGORIES[query.should_trigger]]
    )


def neighbours(skill: Skill, model: Model, among: Path | list[Path] | None) -> list[Skill]:
    """The other skills to list. Raises `InputError` if this one cannot be probed."""
    if not model.vendor.tools:
        raise InputError(
            Problem(f"{model.name} cannot use tools, so it cannot open a skill.", "Choose another model.")
        )
    if not skill.description:
        raise InputError(Problem("There is no description.", "Add one to its frontmatter.", skill.file))
    return siblings(skill, options.listed(among))
