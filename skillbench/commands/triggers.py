"""`triggers`: does the description fire when it should, and only then?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from skillbench import pipeline
from skillbench.commands.api import blocking, command
from skillbench.core.arm import Arm
from skillbench.core.concurrency import gather
from skillbench.core.errors import InputError, Unfinished
from skillbench.core.options import ProbeOptions, TriggerOptions, listed
from skillbench.core.skill import Skill
from skillbench.loading.findings import Findings
from skillbench.loading.reading import reading
from skillbench.loading.siblings import siblings
from skillbench.loading.skills import find_skills, is_tree, read_skill
from skillbench.loading.suites import (
    NO_QUERIES,
    queries_of,
    query_sources,
    read_queries,
    refuse_one_suite_for_many,
)
from skillbench.locales import UNKNOWN, Locale
from skillbench.planning.changes import display_path
from skillbench.planning.copies import copies_among
from skillbench.planning.plan import Plan
from skillbench.planning.planner import checked, single_model, trial_options
from skillbench.planning.probes import control_plan, probe_plan
from skillbench.reports.blocks import Block, Section, Strong, Table
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import CommandResult
from skillbench.runtime.writing import write_document
from skillbench.stats.triggers import Share, TriggerSummary, summarise
from skillbench.workspace.paths import workspace_beside, workspaces

MAX_REPLY_CHARACTERS = 200


class Triggers(TriggerSummary, CommandResult):
    """What `triggers` returns."""

    skill: str
    among: tuple[str, ...]
    """The other skills that were listed."""


class TriggersOfTree(CommandResult):
    """What `triggers` returns for several skills."""

    skills: tuple[Triggers, ...]
    without_queries: tuple[str, ...]
    """The skills that have no trigger queries, and were not probed."""
    copies: tuple[str, ...]
    """The skills that were not probed because an exact copy of them was, on the same queries."""


@command(TriggerOptions)
async def atriggers(paths: list[Path], context: RunContext[TriggerOptions]) -> Triggers | TriggersOfTree:
    """Probe each trigger query of a skill, or of every skill in a tree, with the skill among its siblings."""
    with reading(paths):
        skills = find_skills(paths, has_cases=bool(context.options.evals))
        is_of_tree = is_tree(paths)
        with_queries = _with_queries(skills, context.options) if is_of_tree else skills
        folders = workspaces(with_queries, context.options.workspace, is_of_tree)
        plan_of = {}
        others_of = {}
        for path, folder in zip(with_queries, folders, strict=True):
            plan, others_of[path] = plan_probes(path, "triggers", context)
            plan_of[path] = replace(plan, workspace=folder)
        copies = copies_among({path: (plan.skills[0], plan.cases) for path, plan in plan_of.items()})
    probed = [path for path in with_queries if path not in copies]
    plans = await pipeline.prepare(checked([plan_of[path] for path in probed]), context)
    found = await gather(
        _probe(plan, others_of[path], context) for plan, path in zip(plans, probed, strict=True)
    )
    if not is_of_tree:
        return found[0]
    without_queries = tuple(display_path(path) for path in skills if path not in with_queries)
    names_of_copies = tuple(map(display_path, sorted(copies)))
    return TriggersOfTree(
        skills=tuple(found),
        without_queries=without_queries,
        copies=names_of_copies,
        complete=all(each.complete for each in found),
        spend=context.spend,
        locale=context.locale,
        sections=_overview(found, without_queries, names_of_copies, context.locale),
    )


def _with_queries(skills: Sequence[Path], options: TriggerOptions) -> list[Path]:
    """Return those of some skills that have trigger queries. It is an error if none has any."""
    if options.evals:
        refuse_one_suite_for_many(options.evals, skills)
    found = []
    findings = Findings()
    for path in skills:
        with findings.collecting():
            has_evals = options.evals or query_sources(path)
            if has_evals and queries_of(read_skill(path, without=options.evals), options.evals):
                found.append(path)
    findings.conclude()
    if not found:
        raise InputError(NO_QUERIES)
    return found


async def _probe(plan: Plan, others: Sequence[Skill], context: RunContext[TriggerOptions]) -> Triggers:
    """Probe one skill, and write its document."""
    probes = await pipeline.measure(plan, context)
    summary = summarise(probes, probes.subject, context.options.threshold)
    study = context.iterations[plan.workspace]
    if summary.complete or not probes.can_go_on:
        study.finish()
    if summary.complete and not any(query.trigger_rate for query in summary.queries):
        await require_control(plan, context)

    among = tuple(other.name for other in others)
    sections = _sections(plan.name, summary, among, context.locale)
    found = Triggers(
        **dict(summary),
        skill=plan.name,
        among=among,
        spend=context.spend,
        locale=context.locale,
        sections=sections,
    )
    return write_document(found, study.folder, "triggers")


triggers = blocking(atriggers)


def plan_probes(path: Path, study: str, context: RunContext[ProbeOptions]) -> tuple[Plan, list[Skill]]:
    """Plan the probes of the skill at a path, and list the other skills that it is shown among."""
    options = context.options
    model = single_model(context.settings)
    skill = read_skill(path, without=options.evals)
    queries = read_queries(skill, options.evals)
    others = siblings(skill, listed(options.among))
    workspace = options.workspace or workspace_beside(path)
    plan = probe_plan([Arm("skill", skill)], queries, others, model, workspace, trial_options(options))
    return replace(plan, study=study), others


async def require_control(plan: Plan, context: RunContext[Any]) -> None:
    """Raise `Unfinished` unless the model opens the skill when it is asked to by name."""
    control = await pipeline.measure(control_plan(plan), context)
    summary = summarise(control, control.subject)
    if not summary.recall:
        why = summary.error or "it did not open the skill even when asked to by name. Try another model."
        raise Unfinished(f"The control query failed on {plan.model.name}: {why}")


def _overview(
    found: Sequence[Triggers], without_queries: Sequence[str], copies: Sequence[str], locale: Locale
) -> list[Section]:
    """Tabulate several skills, with the path of each one's own report."""

    def row(each: Triggers) -> list[str]:
        shares = [
            f"{share.count}/{share.total}" if each.complete else UNKNOWN
            for share in (each.positives, each.negatives)
        ]
        return [each.skill, *shares, str(each.report)]

    header = [
        locale(key)
        for key in ("columns.skill", "triggers.positives", "triggers.negatives", "terminal.report")
    ]
    blocks: list[Block] = [Table(header, list(map(row, found)), (1, 2))]
    if incomplete := [each for each in found if not each.complete]:
        failed = sum(each.failed_probes for each in incomplete)
        blocks.append(Strong(locale("triggers.incomplete"), "bad"))
        blocks.append(locale("triggers.failed", count=failed, error=incomplete[0].error))
    if without_queries:
        blocks.append(locale("unmeasured.no_queries", skills=locale.listed(without_queries)))
    if copies:
        blocks.append(f"{locale.listed(copies)}: {locale('unmeasured.copy')}")
    return [Section(locale("triggers.tree"), blocks)]


def _sections(name: str, summary: TriggerSummary, among: Sequence[str], locale: Locale) -> list[Section]:
    def row(key: str, share: Share) -> list[str]:
        bounds = locale("figures.bounds", low=locale.percent(share.low), high=locale.percent(share.high))
        return [locale(key), f"{share.count}/{share.total}", locale.percent(share.rate), bounds]

    title = locale("triggers.title", skill=name)
    failed = (
        locale("triggers.failed", count=summary.failed_probes, error=summary.error)
        if summary.failed_probes
        else ""
    )
    if not summary.complete:
        return [Section(title, [Strong(locale("triggers.incomplete"), "bad"), failed])]
    headline = locale(
        "triggers.headline",
        precision=locale.percent(summary.precision),
        recall=locale.percent(summary.recall),
    )
    rows = [row("triggers.positives", summary.positives), row("triggers.negatives", summary.negatives)]
    mistakes = [
        [
            q.query,
            locale("triggers.missed" if q.should_trigger else "triggers.needless"),
            locale.percent(q.trigger_rate),
            (q.should_trigger and q.taken_by) or UNKNOWN,
            _excerpt(q.reply) if q.should_trigger and q.reply else UNKNOWN,
        ]
        for q in summary.queries
        if q.wrong
    ]
    header = [locale(f"triggers.{key}") for key in ("query", "mistake", "rate", "taken_by", "reply")]
    listing = locale("triggers.among", count=len(among)) if among else locale("triggers.alone")
    return [
        Section(
            title,
            [
                Strong(headline),
                Table(["", "", "", locale("columns.interval")], rows, (1, 2, 3)),
                listing,
                failed,
            ],
        ),
        Section(locale("triggers.mistakes"), [Table(header, mistakes, (2,)) or locale("report.none")]),
    ]


def _excerpt(reply: str) -> str:
    line = " ".join(reply.split())
    return line if len(line) <= MAX_REPLY_CHARACTERS else f"{line[:MAX_REPLY_CHARACTERS]}…"
