"""`triggers`: does the description fire when it should, and only then?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from skillbench import pipeline
from skillbench.commands.api import blocking, command, single_path
from skillbench.core.arm import Arm
from skillbench.core.errors import Unfinished
from skillbench.core.options import ProbeOptions, TriggerOptions, listed
from skillbench.core.skill import Skill
from skillbench.loading.siblings import siblings
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_queries
from skillbench.locales import UNKNOWN, Locale
from skillbench.planning.plan import Plan
from skillbench.planning.planner import single_model, trial_options
from skillbench.planning.probes import control_plan, probe_plan
from skillbench.reports.blocks import Section, Strong, Table
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import CommandResult
from skillbench.runtime.writing import write_document
from skillbench.stats.triggers import Share, TriggerSummary, summarise
from skillbench.workspace.paths import workspace_beside

MAX_REPLY_CHARACTERS = 200


class Triggers(TriggerSummary, CommandResult):
    """What `triggers` returns."""

    among: tuple[str, ...]
    """The other skills that were listed."""


@command(TriggerOptions)
async def atriggers(paths: list[Path], context: RunContext[TriggerOptions]) -> Triggers:
    """Probe each query of a skill's trigger set, with the skill listed among its siblings."""
    plan, others = plan_probes(single_path(paths), "triggers", context)
    (plan,) = await pipeline.prepare([plan], context)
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
        **dict(summary), among=among, spend=context.spend, locale=context.locale, sections=sections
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
