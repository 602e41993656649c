"""`compare`: which variant of a skill should be kept?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillbench import pipeline
from skillbench.commands.api import blocking, command
from skillbench.commands.compare import report
from skillbench.commands.compare.decision import Decision, decide
from skillbench.commands.compare.variants import arms_for, base_path
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import CompareOptions
from skillbench.loading.rubrics import read_rubric
from skillbench.loading.settings import Settings
from skillbench.loading.siblings import siblings
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import find_trigger_files, read_queries, read_suite
from skillbench.planning.plan import Plan
from skillbench.planning.planner import checked, plan_for, single_model
from skillbench.planning.probes import probe_plan
from skillbench.planning.selection import cases_of
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import CommandResult
from skillbench.runtime.preflight import add_caveats
from skillbench.runtime.writing import write_document
from skillbench.stats.benchmark import Benchmark
from skillbench.workspace.paths import workspace_beside

PROBES_PER_QUERY = 3


class Choice(CommandResult):
    """What `compare` returns."""

    winner: str | None
    """The path of a variant as it was given, or None for a tie."""
    keep: tuple[str, ...]
    variants: dict[str, str]
    """Each path as it was given, by the name that it has in the figures."""
    decision: Decision
    benchmark: Benchmark


@command(CompareOptions)
async def acompare(variants: list[Path], context: RunContext[CompareOptions]) -> Choice:
    """Measure two or more variants on the same cases: folders, Markdown files, or `git:REF[:PATH]`."""
    given = context.settings.as_given
    plan = _plan(given, context.settings)
    plan, *probe_plans = await pipeline.prepare([plan, *_probe_plans(plan)], context)
    (results,) = add_caveats([plan], [await pipeline.measure(plan, context)], context)
    probes = None
    if probe_plans and not results.metadata.stopped:
        probes = await pipeline.measure(probe_plans[0], context)
    outcome = pipeline.publish([plan], [replace(results, spend=context.account(plan).spend)], context)

    (entry,) = outcome.report.entries
    decision = decide(results, probes)
    paths = {arm.label: path for arm, path in zip(plan.arms, given, strict=True)}
    choice = Choice(
        winner=decision.winner and paths[decision.winner],
        keep=tuple(paths[label] for label in decision.keep),
        variants=paths,
        decision=decision,
        benchmark=entry.benchmark,
        complete=decision.complete,
        spend=outcome.spend,
        locale=context.locale,
        sections=report.sections(decision, entry.benchmark, context.locale),
    )
    return write_document(choice, entry.folder, "compare")


compare = blocking(acompare)


def _plan(variants: Sequence[str], settings: Settings[CompareOptions]) -> Plan:
    """Plan to run the variants as the arms of one benchmark, on the first variant's cases."""
    options = settings.options
    single_model(settings)
    if len(variants) < 2:
        raise InputError(Problem("There is only one variant.", "Name two or more, or use `skillbench run`."))
    base = base_path(variants)
    first = read_skill(base, without=options.evals)
    arms = arms_for(variants, first, options.evals)
    plan = plan_for(
        first.name, cases_of(first, options), arms, options.workspace or workspace_beside(base), settings
    )
    judge = settings.model(options.judge or options.grader) if options.compare and len(arms) == 2 else None
    rubric = None if options.rubric == "none" else read_rubric(options.rubric)
    return checked([replace(plan, judge=judge, rubric=rubric)])[0]


def _probe_plans(plan: Plan) -> list[Plan]:
    """Plan to probe the first variant's trigger queries, if it has any and every variant can be probed."""
    skills = [arm.needed_skill for arm in plan.arms]
    first = skills[0]
    if not plan.model.vendor.tools or not all(skill.description for skill in skills):
        return []
    has_trigger_files = bool(find_trigger_files(first.folder))
    queries = read_queries(first) if has_trigger_files else read_suite(first, plan.options.evals).queries
    if not queries:
        return []
    # A variant that was listed beside its rivals would take their queries.
    others = [
        other
        for other in siblings(first)
        if not any(other.name == skill.name or other.folder == skill.folder for skill in skills)
    ]
    options = replace(plan.options, runs=PROBES_PER_QUERY)
    return [probe_plan(plan.arms, queries, others, plan.model, plan.workspace, options)]
