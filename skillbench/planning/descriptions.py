"""Plans the gate on a changed description. A skill that is put in the prompt cannot show a bad one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillbench.core.arm import Arm
from skillbench.core.case import Case, Query
from skillbench.core.options import RunOptions
from skillbench.core.skill import Skill
from skillbench.loading.siblings import siblings
from skillbench.loading.suites import queries_of
from skillbench.planning.invocations import SLASH_COMMAND
from skillbench.planning.plan import Plan
from skillbench.planning.probes import probe_plan
from skillbench_providers.catalog import Model

WORKSPACE = "description-gate"
"""The folder, in a skill's workspace, that keeps these results apart from those of its cases."""


@dataclass(frozen=True)
class Rewording:
    """A skill whose description has changed, and the queries on which to compare the two."""

    skill: Skill
    old: Skill
    queries: tuple[Query, ...]


def rewordings(skill: Skill, old: Skill, cases: Sequence[Case]) -> Iterator[Rewording]:
    """Yield a skill, or each skill of a plugin, if its description has changed and can be probed."""
    for home, now in skill.parts.items():
        before = old.parts.get(home)
        if not before or not before.description or before.description.split() == now.description.split():
            continue
        if queries := _queries(now, cases):
            yield Rewording(now, replace(before, folder=now.folder), queries)


def description_plan(rewording: Rewording, model: Model, workspace: Path, options: RunOptions) -> Plan:
    """Plan to probe both descriptions among the same siblings. The gate judges it as it does any plan."""
    arms = (Arm("with_skill", rewording.skill), Arm("old_skill", rewording.old))
    options = replace(options, load="inline")  # How the cases load the skill has no bearing on probes.
    plan = probe_plan(arms, rewording.queries, siblings(rewording.skill), model, workspace, options)
    return replace(
        plan,
        name=plan.locale("gate.description_of", skill=plan.name),
        cases=tuple(map(_quoting_its_query, plan.cases)),
    )


def _queries(skill: Skill, cases: Sequence[Case]) -> tuple[Query, ...]:
    """Return a skill's trigger queries. If none of them should trigger, the prompts of its cases should."""
    queries = queries_of(skill)
    if any(query.should_trigger for query in queries):
        return queries
    prompts = dict.fromkeys(case.prompt for case in cases if not SLASH_COMMAND.search(case.prompt))
    return (*(Query(prompt, should_trigger=True) for prompt in prompts), *queries)


def _quoting_its_query(case: Case) -> Case:
    """Put the query into the text of its assertion, which is what a failed gate shows."""
    (assertion,) = case.assertions
    quoting = assertion.model_copy(update={"text": f"{assertion.text}: {case.prompt:.200}"})
    return replace(case, assertions=(quoting,))
