"""`triggers`: does the description fire when it should, and only then?"""

from pathlib import Path

from skillbench.commands.calling import blocking, only, taking
from skillbench.core.arm import Arm
from skillbench.core.options import TriggerOptions
from skillbench.loading.settings import Settings
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_queries
from skillbench.pipeline.publishing import CommandResult, write_conclusion
from skillbench.pipeline.session import Session
from skillbench.pipeline.triggering import Prober, neighbours
from skillbench.planning.planner import single_model
from skillbench.reports import improving
from skillbench.stats.triggers import TriggerSummary, summarise
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.paths import workspace_beside
from skillbench_providers.keys import digest


class Triggers(TriggerSummary, CommandResult):
    among: tuple[str, ...]


@taking(TriggerOptions)
async def atriggers(paths: list[Path], settings: Settings[TriggerOptions]) -> Triggers:
    """Probe each query of a skill's trigger set, with the skill listed among its siblings."""
    options, path, model = settings.options, only(paths), single_model(settings)
    skill = read_skill(path, without=options.evals)
    queries, others = read_queries(skill, options.evals), neighbours(skill, model, options.among)
    workspace = Workspace(options.workspace or workspace_beside(path))
    async with Session(options) as session:
        options.observer.announced(
            f"Plan: {len(queries) * options.runs} probes, among {len(others)} other skills."
        )
        await session.check(model)
        plan = digest(model.name, skill.digest, queries, options.runs, *(other.digest for other in others))
        study = await session.study(workspace, "triggers", plan, fresh=options.fresh)
        prober = Prober(
            model, queries, others, session.account(study, model), (skill.folder, workspace.folder)
        )
        probes = await prober.measure([Arm("skill", skill)], options.runs)
        summary = summarise(probes, "skill", options.threshold)
        if summary.complete or not probes.can_go_on:
            study.finish()
        if summary.complete and not any(query.trigger_rate for query in summary.queries):
            await prober.control(skill, options.runs)
    among = tuple(other.name for other in others)
    sections = improving.triggers(skill.name, summary, among, settings.locale)
    found = Triggers(**dict(summary), among=among, spend=session.board.spend, sections=sections)
    return write_conclusion(found, study.folder, "triggers", settings.locale)


triggers = blocking(atriggers)
