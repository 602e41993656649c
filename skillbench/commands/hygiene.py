"""`hygiene`: which assertions discriminate, guard, flake, regress or never pass."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from skillbench.analysis.hygiene import Diagnosis, diagnose, without
from skillbench.analysis.lift import lift
from skillbench.analysis.notes import unlike
from skillbench.commands.calling import blocking, taking
from skillbench.commands.stored import needing_a_reply, of_one_skill, skill_beside
from skillbench.errors import InputError, Problem
from skillbench.inputs.revising import revise_assertions
from skillbench.inputs.skill_folder import read_skill
from skillbench.judge.asking import THINKING_TOKENS, Form, ask, list_schema, object_schema
from skillbench.options import HygieneOptions
from skillbench.pipeline.publishing import Conclusion
from skillbench.pipeline.session import Session
from skillbench.reports import audits
from skillbench.results import Results
from skillbench.settings import Settings
from skillbench.workspace.files import write
from skillbench_prompts import render
from skillbench_providers.caller import Tab
from skillbench_providers.types import Request


class Hygiene(Conclusion):
    assertions: tuple[Diagnosis, ...]
    lift_before: dict[str, float | None]
    """By model."""
    lift_after_pruning: dict[str, float | None]
    edited: Path | None


class _Flag(Form):
    number: int
    fault: Literal["label", "name-drop"]
    rewording: str


class _Flags(Form):
    flags: list[_Flag]


@taking(HygieneOptions)
async def ahygiene(folders: list[Path], settings: Settings[HygieneOptions]) -> Hygiene:
    """Class each assertion over all the models and runs in some results of one skill."""
    options, stored = settings.options, of_one_skill(folders)
    models = [each.results for each in stored]
    if differences := {what for other in models for what in unlike(other.metadata, models[0].metadata)}:
        what = ", ".join(settings.words(f"unlike.{each}") for each in sorted(differences))
        raise InputError(Problem(f"These results differ in {what}.", "Name results that do not."))
    if not (found := diagnose(models)):
        raise InputError(
            Problem("No assertion was graded in both arms.", "Finish the run first.", folders[0])
        )
    skill = (
        read_skill(options.skill or skill_beside(stored[0].folder), without=options.evals)
        if options.apply
        else None
    )
    async with Session(options, graders=[grader := settings.model(options.grader)]) as session:
        if options.review:
            with needing_a_reply():
                found = await _reviewed(
                    found, models[0], (await session.errand(grader, stored[0].folder)).tab(grader, "review")
                )
    edited = None
    changes = {
        (d.eval_name, d.text): None if d.prune else d.rewording for d in found if d.prune or d.rewording
    }
    if skill and changes:
        edited, content = revise_assertions(skill, options.evals, changes)
        write(edited, content)
    pruned = {(d.eval_name, d.id) for d in found if d.prune}
    before, after = (
        {r.metadata.model or "?": lift(without(r, dropped)).estimate for r in models}
        for dropped in (set(), pruned)
    )
    return Hygiene(
        assertions=tuple(found),
        lift_before=before,
        lift_after_pruning=after,
        edited=edited,
        spend=session.board.spend,
        words=settings.words,
        sections=audits.hygiene(found, before, after, edited, options.review, settings.words),
    )


hygiene = blocking(ahygiene)


async def _reviewed(found: Sequence[Diagnosis], results: Results, tab: Tab) -> list[Diagnosis]:
    """The model sees no answer and no grade, so that it cannot reword towards a result."""
    typed = {(t.case, grade.id) for t in results.trials for grade in t.grades if grade.basis == "check"}
    judged = {n: d for n, d in enumerate(found, 1) if (d.eval_name, d.id) not in typed}
    cases = [
        {
            "prompt": case.prompt,
            "assertions": [(n, d.text) for n, d in judged.items() if d.eval_name == case.eval_name],
        }
        for case in results.cases
    ]

    def read(text: str) -> dict[int, _Flag]:
        flags = {
            flag.number: flag for flag in _Flags.model_validate_json(text).flags if flag.rewording.strip()
        }
        if not flags.keys() <= judged.keys():
            raise ValueError("an assertion that does not exist")
        return flags

    flag = object_schema(
        number={"type": "integer"},
        fault={"type": "string", "enum": ["label", "name-drop"]},
        rewording={"type": "string"},
    )
    request = Request(
        prompt=render("reword", cases=cases),
        json_schema=object_schema(flags=list_schema(flag)),
        max_tokens=2 * THINKING_TOKENS,
    )
    flags = await ask(tab, request, read) if judged else {}
    return [
        d.model_copy(
            update={"fault": flags[n].fault, "rewording": flags[n].rewording.strip(), "prune": False}
        )
        if n in flags
        else d
        for n, d in enumerate(found, 1)
    ]
