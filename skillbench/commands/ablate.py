"""`ablate`: what does each section and each reference earn for its tokens?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillbench import pipeline
from skillbench.commands.api import blocking, command, single_path
from skillbench.core.arm import Arm
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import TrialOptions
from skillbench.core.results import Results
from skillbench.core.skill import Skill
from skillbench.loading.editing.skill_text import sections
from skillbench.loading.names import Namer
from skillbench.loading.skills import read_skill
from skillbench.locales import Locale
from skillbench.planning.planner import checked, label_for, plan_for, single_model
from skillbench.planning.selection import cases_of
from skillbench.reports import sentences
from skillbench.reports.blocks import Block, Bullets, Section, Table
from skillbench.reports.tables import columns
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import CommandResult
from skillbench.runtime.writing import write_document
from skillbench.stats.benchmark import Benchmark
from skillbench.stats.interim import NEGLIGIBLE_LIFT
from skillbench.stats.lift import Lift, lift, rounded
from skillbench.workspace.paths import workspace_beside
from skillbench_providers.types import Frozen


class Contribution(Frozen):
    """What one part of a skill earns."""

    name: str
    tokens: int
    lift: Lift
    """The score of the whole skill, less that of the skill without this part."""
    lift_per_1000_tokens: float | None


class Ablation(CommandResult):
    """What `ablate` returns."""

    parts: tuple[Contribution, ...]
    benchmark: Benchmark


@command(TrialOptions)
async def aablate(paths: list[Path], context: RunContext[TrialOptions]) -> Ablation:
    """Measure a skill against itself without each of its parts in turn, and against no skill."""
    options = context.options
    path = single_path(paths)
    single_model(context.settings)
    skill = read_skill(path, without=options.evals)
    labels = Namer()
    parts = {
        labels.make(label_for(f"less {name}")): (name, remainder)
        for name, remainder in _without_each_part(skill)
    }
    if not parts:
        raise InputError(
            Problem("The skill has no sections or references to leave out.", "Give it headings.", skill.file)
        )
    reduced = [Arm(label, remainder) for label, (_, remainder) in parts.items()]
    arms = (Arm("with_skill", skill), *reduced, Arm("without_skill"))
    workspace = options.workspace or workspace_beside(path)
    plan = plan_for(skill.name, cases_of(skill, options), arms, workspace, context.settings)

    outcome = await pipeline.evaluate(checked([plan]), context)
    (entry,) = outcome.report.entries
    contributions = _contributions(entry.results, {label: name for label, (name, _) in parts.items()})
    ablation = Ablation(
        parts=tuple(contributions),
        benchmark=entry.benchmark,
        complete=outcome.complete and all(part.lift.verdict != "incomplete" for part in contributions),
        spend=outcome.spend,
        locale=context.locale,
        sections=_sections(contributions, entry.benchmark, context.locale),
    )
    return write_document(ablation, entry.folder, "ablation")


ablate = blocking(aablate)


def _without_each_part(skill: Skill) -> Iterator[tuple[str, Skill]]:
    """Yield the name of each section and reference, with the skill that is left without it."""
    for part in sections(skill.text):
        yield part.title, replace(skill, text=skill.text[: part.start] + skill.text[part.end :])
    for path in skill.references:
        others = {other: text for other, text in skill.references.items() if other != path}
        yield path, replace(skill, references=others)


def _contributions(results: Results, parts: Mapping[str, str]) -> list[Contribution]:
    """Work out what each part earns, with the best first. `parts` names what each arm lacks.

    Alpha is divided among the parts, since each is one more chance of a false alarm.
    """
    sizes = {arm.label: arm.skill_tokens or 0 for arm in results.metadata.arms}
    contributions = []
    for arm, name in parts.items():
        earned = lift(results, results.subject, arm, alpha=results.metadata.alpha / len(parts))
        tokens = max(1, sizes[results.subject] - sizes[arm])
        rate = None if earned.estimate is None else rounded(1000 * earned.estimate / tokens)
        contributions.append(Contribution(name=name, tokens=tokens, lift=earned, lift_per_1000_tokens=rate))
    return sorted(contributions, key=lambda part: (-(part.lift.estimate or 0), -part.tokens))


def _sections(parts: Sequence[Contribution], benchmark: Benchmark, locale: Locale) -> list[Section]:
    header = [
        locale("ablation.part"),
        *columns(locale, "tokens", "lift", "interval"),
        locale("ablation.yield"),
        locale("columns.verdict"),
    ]
    rows = [
        [
            part.name,
            f"{part.tokens:,}",
            locale.points(part.lift.estimate),
            locale.bounds(part.lift),
            locale.points(part.lift_per_1000_tokens) if part.lift.verdict in ("helps", "hurts") else "",
            locale(f"ablation.{_verdict_key(part.lift)}"),
        ]
        for part in parts
    ]
    blocks: list[Block] = [
        sentences.setup(benchmark, locale),
        locale(
            "ablation.whole",
            lift=locale.points(benchmark.lift.estimate),
            bounds=locale.bounds(benchmark.lift),
        ),
        Table(header, rows, (1, 2, 3, 4)),
        locale("ablation.caveat"),
        Bullets(benchmark.notes),
    ]
    return [Section(locale("ablation.title", skill=benchmark.metadata.skill_name), blocks)]


def _verdict_key(earned: Lift) -> str:
    """Return the key of a part's verdict. It adds nothing only if a gain that matters is ruled out."""
    rules_out_a_gain = earned.high is not None and earned.high <= NEGLIGIBLE_LIFT
    return "unsure" if earned.verdict == "inconclusive" and not rules_out_a_gain else earned.verdict
