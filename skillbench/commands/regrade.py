"""`regrade`: how far a second grader agrees with the first."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillbench.commands.calling import blocking, taking
from skillbench.commands.stored import of_one_skill
from skillbench.core.assertion import Assertion
from skillbench.core.concurrency import gather
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import GraderOptions
from skillbench.core.results import Results
from skillbench.core.trial import Grade, Trial
from skillbench.loading.settings import Settings
from skillbench.pipeline.exhibits import exhibit_of
from skillbench.pipeline.publishing import CommandResult
from skillbench.pipeline.session import Session
from skillbench.reports import audits
from skillbench.scorers.grader import grade
from skillbench.scorers.structured import Unreadable
from skillbench.stats.agreement import Agreement, agreement
from skillbench_providers.catalog import Model
from skillbench_providers.client import Caller
from skillbench_providers.errors import ProviderError
from skillbench_providers.types import Request


class SecondOpinion(CommandResult):
    grader: str
    agreement: Agreement


@taking(GraderOptions)
async def aregrade(folders: list[Path], settings: Settings[GraderOptions]) -> SecondOpinion:
    """Grade stored answers again with `grader`. The stored grades stay as they are."""
    stored, grader = of_one_skill(folders), settings.model(settings.options.grader)
    first = [each.results for each in stored]
    if any(results.metadata.grader == grader.name for results in first):
        raise InputError(Problem(f"{grader.name} gave these grades.", "Name another with --grader."))
    if not any(_judged(trial) for results in first for trial in results.trials):
        raise InputError(
            Problem("No stored answer has blind verdicts by a model.", "Name other results.", folders[0])
        )
    async with Session(settings.options, graders=[grader]) as session:
        caller = await session.errand(grader, stored[0].folder)
        second = await gather(
            _regraded(results, grader, caller, session, settings.locale.language) for results in first
        )
    found = agreement(first, second)
    return SecondOpinion(
        grader=grader.name,
        agreement=found,
        complete=found.complete,
        spend=session.board.spend,
        locale=settings.locale,
        sections=audits.second_opinion(found, grader.name, settings.locale),
    )


regrade = blocking(aregrade)


def _judged(trial: Trial) -> Sequence[Grade]:
    readable = trial.state == "done" and (trial.answer is not None or trial.outputs)
    return [grade for grade in trial.grades if grade.basis != "check" and grade.blind] if readable else []


async def _regraded(
    results: Results, grader: Model, caller: Caller, session: Session, language: str
) -> Results:
    tasks = {
        case.eval_name: Request.of(
            prompt=case.message or case.prompt,
            attachments=results.attachments.get(case.eval_name, ()),
            max_tokens=0,
        )
        for case in results.cases
    }

    async def again(number: int, trial: Trial) -> Trial:
        if not (judged := _judged(trial)):
            return trial
        assertions = [
            Assertion(id=old.id, text=old.text, weight=old.weight, counted=old.counted) for old in judged
        ]
        try:
            with session.progress.track((results.metadata.model, number)):
                exhibit = await asyncio.to_thread(exhibit_of, tasks[trial.case], trial, grader)
                grades = {
                    new.id: new
                    for new in await grade(
                        exhibit, assertions, caller.tab(grader, "grade", (number,)), language
                    )
                }
        except (ProviderError, Unreadable) as error:
            return replace(trial, state="grader_failed", error=str(error), grades=())
        return replace(trial, grades=tuple(grades.get(old.id, old) for old in trial.grades))

    return replace(results, trials=tuple(await gather(again(*each) for each in enumerate(results.trials))))
