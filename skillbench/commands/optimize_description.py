"""`optimize description`: find a description that triggers better, or find that there is none."""

from pathlib import Path

from skillbench.commands.calling import blocking, only, taking
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import DescriptionOptions
from skillbench.loading.settings import Settings
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_queries
from skillbench.optimize.accept import Acceptance
from skillbench.optimize.description import DescriptionProposer
from skillbench.optimize.loop import Search, Stop
from skillbench.optimize.outcome import Optimized, conclude
from skillbench.optimize.records import Records
from skillbench.optimize.split import Split
from skillbench.pipeline.session import Session
from skillbench.pipeline.triggering import Prober, cases_for, neighbours
from skillbench.planning.planner import single_model
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.paths import workspace_beside
from skillbench_providers.keys import digest

MIN_QUERIES_A_SIDE = 3
MIN_QUERIES_A_PART = 4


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
        < MIN_QUERIES_A_SIDE
    ):
        mend = f"Write at least {MIN_QUERIES_A_SIDE} that should trigger, and as many that should not."
        raise InputError(
            Problem("There are too few queries: a winner would rest on one of them.", mend, path)
        )
    split, proposer = (
        Split.of(cases_for(queries), MIN_QUERIES_A_PART),
        settings.model(options.proposer or model.name),
    )
    async with Session(options) as session:
        probes = len(split.working) * options.runs
        options.observer.announced(
            f"Plan: {probes} probes for each description tried, and {4 * probes} to confirm one."
        )
        await session.check(model, proposer)
        study = await session.study(
            workspace, "description", digest(model.name, skill.digest, queries), fresh=options.fresh
        )
        prober = Prober(
            model, queries, others, session.account(study, model), (skill.folder, workspace.folder)
        )
        await prober.control(skill, options.runs)
        records = Records(study.folder, skill, settings.locale, options.observer)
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
            record=records.round,
        )
        return await conclude(search, records, study, session, apply=options.apply)


optimize_description = blocking(aoptimize_description)
