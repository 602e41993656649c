"""`ablate`: what each section and each reference earns for its tokens."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skillbench.commands.ablation import Contribution, contributions
from skillbench.commands.calling import blocking, only, taking
from skillbench.core.arm import Arm, label_for
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import TrialOptions
from skillbench.core.skill import Skill
from skillbench.loading.editing.skill_text import sections
from skillbench.loading.names import Namer
from skillbench.loading.settings import Settings
from skillbench.loading.skills import read_skill
from skillbench.pipeline.experiment import Experiment
from skillbench.pipeline.publishing import CommandResult, write_conclusion
from skillbench.planning.planner import checked, plan_for, single_model
from skillbench.planning.selection import cases_of
from skillbench.reports import improving
from skillbench.stats.benchmark import Benchmark
from skillbench.workspace.paths import workspace_beside


class Ablation(CommandResult):
    parts: tuple[Contribution, ...]
    benchmark: Benchmark


@taking(TrialOptions)
async def aablate(paths: list[Path], settings: Settings[TrialOptions]) -> Ablation:
    """Measure the skill against itself less each part in turn, and against no skill."""
    options, path = settings.options, only(paths)
    single_model(settings)
    skill, labels = read_skill(path, without=options.evals), Namer()
    if not (parts := list(_lesser(skill))):
        raise InputError(
            Problem("It has no sections or references to leave out.", "Give it headings.", skill.file)
        )
    lesser = [Arm(labels.make(label_for(f"less {name}")), rest) for name, rest in parts]
    arms = (Arm("with_skill", skill), *lesser, Arm("without_skill"))
    plan = plan_for(
        skill.name, cases_of(skill, options), arms, options.workspace or workspace_beside(path), settings
    )
    async with Experiment(checked([plan])) as experiment:
        (results,) = await experiment.measure()
        outcome = experiment.publish([results])
    found = contributions(results, {arm.label: name for arm, (name, _) in zip(lesser, parts, strict=True)})
    ablation = Ablation(
        parts=tuple(found),
        benchmark=outcome.benchmarks[0],
        complete=outcome.complete and all(part.lift.verdict != "incomplete" for part in found),
        spend=outcome.spend,
        sections=improving.ablation(found, outcome.benchmarks[0], settings.locale),
    )
    return write_conclusion(ablation, outcome.folder, "ablation", settings.locale)


ablate = blocking(aablate)


def _lesser(skill: Skill) -> Iterator[tuple[str, Skill]]:
    for part in sections(skill.text):
        yield part.title, replace(skill, text=skill.text[: part.start] + skill.text[part.end :])
    for path in skill.references:
        yield (
            path,
            replace(
                skill, references={other: text for other, text in skill.references.items() if other != path}
            ),
        )
