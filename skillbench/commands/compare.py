"""`compare`: which variant of a skill to keep."""

from dataclasses import replace
from pathlib import Path

from skillbench.analysis.benchmark import Benchmark
from skillbench.analysis.variants import Decision, decide
from skillbench.commands.calling import blocking, taking
from skillbench.errors import InputError, Problem
from skillbench.inputs.evals import find_trigger_files, read_queries, read_suite
from skillbench.inputs.names import Namer
from skillbench.inputs.revisions import PREFIX, read_revision
from skillbench.inputs.rubrics import read_rubric
from skillbench.inputs.siblings import siblings
from skillbench.inputs.skill import Skill
from skillbench.inputs.skill_folder import read_skill
from skillbench.options import CompareOptions
from skillbench.pipeline.experiment import Experiment
from skillbench.pipeline.publishing import Conclusion, write_conclusion
from skillbench.pipeline.triggering import Prober
from skillbench.plans.planning import checked, plan_for, single_model, workspace_beside
from skillbench.plans.selection import cases_of, counterpart
from skillbench.reports import variants as report
from skillbench.runner.arm import Arm, label_for
from skillbench.settings import Settings

PROBES = 3
RESERVED = {"delta", "grader", "with_skill", "without_skill"}


class Choice(Conclusion):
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
    options = settings.options
    single_model(settings)
    if len(variants) < 2:
        raise InputError(Problem("There is only one variant.", "Name two or more, or use `skillbench run`."))
    given = settings.as_given
    home = _home(given)
    first, labels = read_skill(home, without=options.evals), Namer(set(RESERVED))
    arms = tuple(Arm(labels.make(_label(name)), _read(name, first, options.evals)) for name in given)
    plan = replace(
        plan_for(
            first.name, cases_of(first, options), arms, options.workspace or workspace_beside(home), settings
        ),
        judge=settings.model(options.judge or options.grader) if options.compare and len(arms) == 2 else None,
        rubric=None if options.rubric == "none" else read_rubric(options.rubric),
    )
    has_queries = find_trigger_files(first.folder) or read_suite(first, options.evals).queries
    can_probe = plan.model.vendor.tools and all(arm.skill and arm.skill.description for arm in arms)
    queries = (
        read_queries(first, None if find_trigger_files(first.folder) else options.evals)
        if has_queries and can_probe
        else ()
    )
    async with Experiment(checked([plan])) as experiment:
        (results,) = await experiment.measure()
        probes = None
        if queries and not results.metadata.stopped:
            await experiment.check(plan.model)
            prober = Prober(plan.model, queries, siblings(first), experiment.accounts[0], plan.hidden)
            probes = await prober.measure(arms, PROBES)
        outcome = experiment.publish([replace(results, spend=experiment.accounts[0].caller.spend)])
    decision, paths = (
        decide(results, probes),
        {arm.label: name for arm, name in zip(arms, given, strict=True)},
    )
    choice = Choice(
        winner=decision.winner and paths[decision.winner],
        keep=tuple(paths[label] for label in decision.keep),
        variants=paths,
        decision=decision,
        benchmark=outcome.benchmarks[0],
        complete=decision.complete,
        spend=outcome.spend,
        sections=report.sections(decision, outcome.benchmarks[0], settings.words),
    )
    return write_conclusion(choice, outcome.folder, "compare", settings.words)


compare = blocking(acompare)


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
        raise InputError(Problem(f"{skill.name} is not in {ref}.", "Name a later revision."))
    return old.skill
