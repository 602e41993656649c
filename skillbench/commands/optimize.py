"""`optimize description` and `optimize body`: improve a copy of a skill, or find that it is best kept."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillbench.analysis.lift import Lift, lift
from skillbench.analysis.triggers import summarise
from skillbench.commands.calling import blocking, only, taking
from skillbench.errors import InputError, Problem, Unfinished
from skillbench.forecast.forecast import forecast
from skillbench.inputs.case import Query
from skillbench.inputs.evals import read_queries
from skillbench.inputs.rewriting import diff
from skillbench.inputs.skill import Skill
from skillbench.inputs.skill_folder import read_skill
from skillbench.optimize import reporting
from skillbench.optimize.accept import Acceptance
from skillbench.optimize.body import BodyProposer
from skillbench.optimize.description import DescriptionProposer
from skillbench.optimize.loop import Round, Search, Stop
from skillbench.optimize.records import Records
from skillbench.optimize.split import Split
from skillbench.options import BodyOptions, DescriptionOptions
from skillbench.pipeline.bench import measure
from skillbench.pipeline.publishing import Conclusion, write_conclusion
from skillbench.pipeline.session import Session
from skillbench.pipeline.triggering import Prober, cases_for, neighbours
from skillbench.plans.equipping import sort_and_equip
from skillbench.plans.planning import checked, plan_for, refuse_too_large, single_model, workspace_beside
from skillbench.plans.selection import cases_of
from skillbench.results import Results
from skillbench.runner.arm import Arm
from skillbench.settings import Settings
from skillbench.workspace.feedback import read_feedback
from skillbench.workspace.iterations import Iteration, Workspace
from skillbench.workspace.layout import result_folders
from skillbench_prompts import render
from skillbench_providers.caller import digest

LEAST_QUERIES_A_SIDE = 3
LEAST_QUERIES_A_PART = 4


class Optimized(Conclusion):
    changed: bool
    """Whether a candidate beat the original."""
    skill: Path
    applied: bool
    diff: str
    gain: Lift | None
    """Over the original, on cases and draws that took no part in the search."""
    split: Split
    ending: str
    rounds: tuple[Round, ...]


@taking(BodyOptions)
async def aoptimize_body(paths: list[Path], settings: Settings[BodyOptions]) -> Optimized:
    """Edit the body a little each round, and keep an edit only if it is better beyond noise."""
    options, path = settings.options, only(paths)
    proposer = settings.model(options.proposer or single_model(settings).name)
    skill, workspace = (
        read_skill(path, without=options.evals),
        Workspace(options.workspace or workspace_beside(path)),
    )
    cases = tuple(case for case in cases_of(skill, options) if case.assertions)
    if not isinstance(runs := options.runs, int):
        raise InputError(Problem("A search cannot use --runs auto.", "Give --runs a number."))
    (plan,) = checked([plan_for(skill.name, cases, (Arm("skill", skill),), workspace.folder, settings)])
    split, estimate = Split.of(plan.records), forecast([plan])
    async with Session(options, graders=[plan.grader], batch=options.batch) as session:
        refuse_too_large(estimate.plans, await session.clear(estimate, plan.models))
        await session.check(
            *dict.fromkeys(model for model in (*plan.models, proposer) if model not in estimate.to_call)
        )
        options.observer.announced(
            f"That is one pass. Each of up to {options.max_iterations} rounds takes one to five."
        )
        study = await session.study(workspace, "autopilot", plan.digest, fresh=options.fresh)
        account = session.account(study, plan.model)
        plan = await sort_and_equip(plan, account.caller)

        async def on_cases(arms: Sequence[Arm], runs: int, sample: str, only: Collection[str]) -> Results:
            return await measure(
                replace(
                    plan,
                    arms=tuple(arms),
                    options=replace(options, runs=runs),
                    sample=sample,
                    only=frozenset(only),
                ),
                account,
            )

        tests = [text for case in cases for text in (case.prompt, *(a.text for a in case.assertions))]
        records = Records(study.folder, skill, settings.words)
        search = Search(
            skill,
            split,
            runs,
            propose=BodyProposer(
                account.caller.tab(proposer, "propose"), tests, _notes(workspace, split.seen)
            ),
            measure=on_cases,
            accept=Acceptance(split.choosing, options.min_pass_rate_gain, options.max_per_eval_regression),
            stop=Stop(options.max_iterations, options.target_pass_rate, options.target_hit_streak),
            record=_announcing(records, session),
        )
        return await _conclude(search, records, study, session, apply=options.apply)


@taking(DescriptionOptions)
async def aoptimize_description(paths: list[Path], settings: Settings[DescriptionOptions]) -> Optimized:
    """Try several descriptions each round, and keep one only if it triggers better beyond noise."""
    options, path, model = settings.options, only(paths), single_model(settings)
    skill, workspace = (
        read_skill(path, without=options.evals),
        Workspace(options.workspace or workspace_beside(path)),
    )
    queries, others = read_queries(skill, options.evals), neighbours(skill, model, options.among)
    if (
        min(sum(query.should_trigger == side for query in queries) for side in (True, False))
        < LEAST_QUERIES_A_SIDE
    ):
        mend = f"Write at least {LEAST_QUERIES_A_SIDE} that should trigger, and as many that should not."
        raise InputError(
            Problem("There are too few queries: a winner would rest on one of them.", mend, path)
        )
    split, proposer = (
        Split.of(cases_for(queries), LEAST_QUERIES_A_PART),
        settings.model(options.proposer or model.name),
    )
    async with Session(options) as session:
        await session.check(model, proposer)
        study = await session.study(
            workspace, "description", digest(model.name, skill.digest, queries), fresh=options.fresh
        )
        prober = Prober(
            model, queries, others, session.account(study, model), (skill.folder, workspace.folder)
        )
        await _control(prober, skill, options.runs)
        records = Records(study.folder, skill, settings.words)
        search = Search(
            skill,
            split,
            options.runs,
            propose=DescriptionProposer(
                prober.account.caller.tab(proposer, "propose"),
                [q.prompt for q in queries],
                options.candidates,
            ),
            measure=prober.measure,
            accept=Acceptance(split.choosing, least_cases_gained=2, rewards_thrift=False),
            stop=Stop(options.max_iterations, target=1, streak=1),
            record=_announcing(records, session),
        )
        return await _conclude(search, records, study, session, apply=options.apply)


optimize_body, optimize_description = blocking(aoptimize_body), blocking(aoptimize_description)


async def _control(prober: Prober, skill: Skill, runs: int) -> None:
    """A model that never opens skills gives a signal of zero, which no rewriting can move."""
    control = replace(prober, queries=[Query(render("trigger_control", skill=skill), should_trigger=True)])
    summary = summarise(await control.measure([Arm("skill", skill)], runs, "control"), "skill")
    if not summary.recall:
        why = summary.error or "it did not open the skill even when asked to by name. Try another model."
        raise Unfinished(f"The control query failed on {prober.model.name}: {why}")


def _notes(workspace: Workspace, cases: Sequence[str]) -> dict[str, list[str]]:
    """From the latest iteration that has any."""
    for iteration in reversed(workspace.numbered().values()):
        folders, notes = list[Path](), dict[str, list[str]]()
        with suppress(InputError):  # It was stopped before it wrote anything.
            folders = result_folders(iteration)
        for folder in folders:
            for case, reviews in read_feedback(folder).by_case(cases).items():
                notes.setdefault(case, []).extend(review.feedback for review in reviews if review.feedback)
        if any(notes.values()):
            return notes
    return {}


def _announcing(records: Records, session: Session) -> Callable[[Round, Skill], None]:
    def record(outcome: Round, candidate: Skill) -> None:
        records.round(outcome, candidate)
        session.observer.announced(reporting.of_round(outcome, records.words).title)

    return record


async def _conclude(
    search: Search, records: Records, study: Iteration, session: Session, *, apply: bool
) -> Optimized:
    await search.run()
    records.state(search)
    gain = lift(search.final) if search.final else None
    complete = search.ending != "stopped" and not (gain and gain.verdict == "incomplete")
    # The held-out cases choose nothing, but a result that they show to be harmful is not handed over.
    best = search.original if gain and gain.verdict == "hurts" else search.best
    changed = best is not search.original
    copy = records.copy(best, study.folder / "result" / search.original.folder.name)
    applied = apply and changed and complete and records.apply(best)
    if complete:
        study.finish()
    result, change = search.original.folder if applied else copy, diff(search.original.text, best.text)
    optimized = Optimized(
        changed=changed,
        skill=result,
        applied=applied,
        diff=change,
        gain=gain,
        split=search.split,
        ending=search.ending,
        rounds=tuple(search.rounds),
        complete=complete,
        spend=session.board.spend,
        sections=reporting.of_search(search, gain, change, result, applied, records.words),
    )
    return write_conclusion(optimized, study.folder, "report", records.words)
