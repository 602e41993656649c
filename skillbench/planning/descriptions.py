"""Plans the gate on a changed description. A skill that is put in the prompt cannot show a bad one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillbench.core.arm import Arm
from skillbench.core.case import Case, Query
from skillbench.core.options import RunOptions
from skillbench.core.results import Unmeasured
from skillbench.core.skill import Skill
from skillbench.loading.siblings import siblings
from skillbench.loading.suites import queries_of
from skillbench.planning.changes import unmeasured
from skillbench.planning.earlier_evals import no_weaker_queries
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
    written: tuple[Query, ...]
    """Its trigger queries."""
    stand_ins: tuple[Query, ...]
    """The prompts of its cases, if none of its trigger queries should trigger."""

    @property
    def queries(self) -> tuple[Query, ...]:
        return (*self.stand_ins, *self.written)


def rewordings(
    skill: Skill, old: Skill, cases: Sequence[Case], old_queries: Mapping[str, Sequence[Query]]
) -> Iterator[Rewording]:
    """Yield a skill, or each skill of a plugin, if its description has changed."""
    for home, now in skill.parts.items():
        before = old.parts.get(home)
        if not before or not before.description or before.description.split() == now.description.split():
            continue
        written = no_weaker_queries(old_queries.get(home, ()), queries_of(now))
        yield Rewording(now, replace(before, folder=now.folder), written, _stand_ins(written, cases))


def blind_spot(rewording: Rewording, options: RunOptions) -> Unmeasured | None:
    """Return what the probes of a description cannot show, for lack of trigger queries."""
    if any(query.should_trigger for query in rewording.written):
        return None
    reason = "unmeasured.stand_in_queries" if rewording.stand_ins else "unmeasured.description"
    return unmeasured(rewording.skill.folder, reason, options)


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


def _stand_ins(written: Sequence[Query], cases: Sequence[Case]) -> tuple[Query, ...]:
    if any(query.should_trigger for query in written):
        return ()
    prompts = dict.fromkeys(case.prompt for case in cases if not SLASH_COMMAND.search(case.prompt))
    return tuple(Query(prompt, should_trigger=True) for prompt in prompts)


def _quoting_its_query(case: Case) -> Case:
    """Put the query into the text of its assertion, which is what a failed gate shows."""
    (assertion,) = case.assertions
    quoting = assertion.model_copy(update={"text": f"{assertion.text}: {case.prompt:.200}"})
    return replace(case, assertions=(quoting,))
