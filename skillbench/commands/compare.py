"""`compare`: which variant of a skill to keep."""

from dataclasses import replace
from pathlib import Path

from skillbench.commands.calling import blocking, taking
from skillbench.commands.decision import Decision, decide
from skillbench.core.arm import Arm, label_for
from skillbench.core.case import Query
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import CompareOptions
from skillbench.core.skill import Skill
from skillbench.loading.names import Namer
from skillbench.loading.revisions import PREFIX, read_revision
from skillbench.loading.rubrics import read_rubric
from skillbench.loading.settings import Settings
from skillbench.loading.siblings import siblings
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import find_trigger_files, read_queries, read_suite
from skillbench.pipeline.experiment import Experiment
from skillbench.pipeline.publishing import CommandResult, write_conclusion
from skillbench.pipeline.triggering import Prober
from skillbench.planning.plan import Plan
from skillbench.planning.planner import checked, plan_for, single_model
from skillbench.planning.selection import cases_of, counterpart
from skillbench.reports import variants as report
from skillbench.stats.benchmark import Benchmark
from skillbench.workspace.paths import workspace_beside

PROBES = 3
RESERVED = {"delta", "grader", "with_skill", "without_skill"}


class Choice(CommandResult):
    winner: str | None
    """A variant's path as given, or None for a tie."""
    keep: tuple[str, ...]
    variants: dict[str, str]
    """Each path as given, by the name that it has in the figures."""
    decision: Decision
    benchmark: Benchmark


@taking(CompareOptions)
async def acompare(variants: list[Path], settings: Settings[CompareOptions]) -> Choice:
    """Measure two or more variants on the same cases: folders, Markdown files, or `git:REF[:PATH]`."""
    given = settings.as_given
    plan = _plan(given, settings)
    if queries := _queries(plan):
        probes_due = len(queries) * len(plan.arms) * PROBES
        settings.options.observer.announced(f"Besides this plan, {probes_due} trigger probes will be made.")
    async with Experiment([plan]) as experiment:
        (results,), (account,) = await experiment.measure(), experiment.accounts
        probes = None
        if queries and not results.metadata.stopped:
            prober = Prober(plan.model, queries, _bystanders(plan), account, plan.hidden)
            probes = await prober.measure(plan.arms, PROBES)
        outcome = experiment.publish([replace(results, spend=account.caller.spend)])
    decision, paths = (
        decide(results, probes),
        {arm.label: name for arm, name in zip(plan.arms, given, strict=True)},
    )
    choice = Choice(
        winner=decision.winner and paths[decision.winner],
        keep=tuple(paths[label] for label in decision.keep),
        variants=paths,
        decision=decision,
        benchmark=outcome.benchmarks[0],
        complete=decision.complete,
        spend=outcome.spend,
        sections=report.sections(decision, outcome.benchmarks[0], settings.locale),
    )
    return write_conclusion(choice, outcome.folder, "compare", settings.locale)


compare = blocking(acompare)


def _plan(variants: list[str], settings: Settings[CompareOptions]) -> Plan:
    options, home = settings.options, _home(variants)
    single_model(settings)
    if len(variants) < 2:
        raise InputError(Problem("There is only one variant.", "Name two or more, or use `skillbench run`."))
    first, labels = read_skill(home, without=options.evals), Namer(set(RESERVED))
    arms = tuple(Arm(labels.make(_label(name)), _read(name, first, options.evals)) for name in variants)
    plan = plan_for(
        first.name, cases_of(first, options), arms, options.workspace or workspace_beside(home), settings
    )
    judge = settings.model(options.judge or options.grader) if options.compare and len(arms) == 2 else None
    return checked(
        [replace(plan, judge=judge, rubric=None if options.rubric == "none" else read_rubric(options.rubric))]
    )[0]


def _queries(plan: Plan) -> tuple[Query, ...]:
    """The first variant's, if it has any and all can be probed."""
    skills = [arm.needed_skill for arm in plan.arms]
    if not plan.model.vendor.tools or not all(skill.description for skill in skills):
        return ()
    return (
        read_queries(skills[0])
        if find_trigger_files(skills[0].folder)
        else read_suite(skills[0], plan.options.evals).queries
    )


def _bystanders(plan: Plan) -> list[Skill]:
    """The skills to list beside each variant. A variant among them would take its rivals' queries."""
    variants = [arm.needed_skill for arm in plan.arms]
    return [
        other
        for other in siblings(variants[0])
        if not any(other.name == each.name or other.folder == each.folder for each in variants)
    ]


def _parts(variant: str) -> tuple[str | None, str | None]:
    """Its revision and its path."""
    if not variant.startswith(PREFIX):
        return None, variant
    ref, _, path = variant.removeprefix(PREFIX).partition(":")
    return ref, path or None


def _home(variants: list[str]) -> Path:
    """The first variant that has a path. Its evals are used, and a bare revision is a revision of it."""
    return Path(next((path for _, path in map(_parts, variants) if path), "."))


def _label(variant: str) -> str:
    ref, path = _parts(variant)
    place = Path(path or ".").resolve()
    name = ref or (
        place.parent.name if place.name == "SKILL.md" else place.stem if place.is_file() else place.name
    )
    return label_for(name)


def _read(variant: str, first: Skill, evals: Path | None) -> Skill:
    ref, path = _parts(variant)
    skill = read_skill(Path(path), without=counterpart(evals, first, Path(path))) if path else first
    if ref is None:
        return skill
    if not (old := read_revision(skill, ref, evals)):
        raise InputError(
            Problem(f"{skill.name} is not in {ref}, or cannot be read there.", "Name a later revision.")
        )
    return old.skill
