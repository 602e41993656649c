"""Decides which cases get tools, and which of their assertions cannot be graded like the rest."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import get_args

from skillbench.core.assertion import Assertion
from skillbench.core.case import Case
from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import Skill
from skillbench.core.tools import NO_TOOLS, ToolConfig, ToolLevel
from skillbench.planning.classification import Classifications
from skillbench.planning.plan import Plan
from skillbench.sandbox.engines import HOW_TO_GET_ONE
from skillbench.sandbox.tool_names import can_be_called

CONFIGURES_AN_AGENT = re.compile(r"(^|/)(\.claude|\.codex|\.agents)(/|$)|(^|/)\.mcp\.json$", re.IGNORECASE)


def select_tools(plan: Plan, known: Classifications) -> Plan:
    """Give each case the tools that it is known to need. Raise `InputError` if they cannot be had."""
    plan = replace(plan, tools={case.slug: _tools_for(plan, case, known) for case in plan.cases})
    if problems := [problem for case in plan.chosen for problem in _obstacles(plan, case)]:
        raise InputError(*dict.fromkeys(problems))
    return replace(plan, cases=tuple(_with_marked_assertions(plan, case, known) for case in plan.cases))


def cases_to_classify(plan: Plan, known: Classifications) -> list[Case]:
    """List the cases about which a model must still be asked. The plan's tools must have been selected."""

    def is_open(case: Case) -> bool:
        if plan.has_log(case):
            return not all(
                known.kind(case, assertion) for assertion in case.assertions if not assertion.checks
            )
        return _is_left_to_model(plan, case) and not known.need(case)

    return list(filter(is_open, plan.chosen))


def _is_left_to_model(plan: Plan, case: Case) -> bool:
    """Whether a model decides on the tools. A case with only typed checks says what it needs."""
    may_get_tools = plan.options.tools == "auto" and plan.model.vendor.tools and plan.solver.offers_tools
    has_only_checks = bool(case.assertions) and all(assertion.checks for assertion in case.assertions)
    return may_get_tools and case.tools is None and not has_only_checks


def _tools_for(plan: Plan, case: Case, known: Classifications) -> ToolConfig:
    if not plan.solver.offers_tools:
        return NO_TOOLS
    options = plan.options
    is_agent = plan.model.vendor.agent
    needed, reason = _greatest_need(plan, case, known)
    if needed == "none" and options.load == "inline":
        return ToolConfig(agent=is_agent, max_turns=options.max_turns if is_agent else 0)

    # A case that needs files is often the better for a shell too, so it gets one where that is safe.
    gets_spare_shell = options.tools == "auto" and needed == "files" and (is_agent or plan.sandbox)
    return ToolConfig(
        level="shell" if needed == "shell" or gets_spare_shell else "files",
        on_demand=options.load == "on-demand",
        agent=is_agent,
        network=options.network,
        max_turns=options.max_turns,
        reason="--load on-demand" if needed == "none" else reason,
    )


def _greatest_need(plan: Plan, case: Case, known: Classifications) -> tuple[ToolLevel, str]:
    """Return the highest level of tools that the case needs, and the reason."""
    if plan.options.tools != "auto":
        return plan.options.tools, f"--tools {plan.options.tools}"
    if needs := list(_evident_needs(plan, case)):
        return max(needs, key=lambda need: get_args(ToolLevel).index(need[0]))
    if _is_left_to_model(plan, case) and (need := known.need(case)):
        return need.needs, need.reason
    return "none", ""


def _evident_needs(plan: Plan, case: Case) -> Iterator[tuple[ToolLevel, str]]:
    """Yield the needs that it takes no model to see."""
    levels = {check.needs for check in case.checks}
    if "shell" in levels:
        yield "shell", "it checks a command"
    if "files" in levels:
        yield "files", "it checks files or tool calls"
    if case.tools is False:
        return
    if case.tools:
        yield "files", "it says so"
    if any(arm.skill and arm.skill.has_scripts for arm in plan.arms):
        yield "shell", "the skill has scripts"
    if case.files and plan.model.vendor.tools:
        yield "files", "it has input files"
    if any(arm.is_too_large_to_inline for arm in plan.arms):
        yield "files", "the skill's references are too large for the prompt"


def _with_marked_assertions(plan: Plan, case: Case, known: Classifications) -> Case:
    """Mark the assertions that are graded on the tool log, and those that stay out of the lift."""
    if not plan.has_log(case):
        return case
    skills = [arm.skill for arm in plan.arms if arm.skill]
    every_arm_has_a_skill = len(skills) == len(plan.arms)
    assertions = []
    for assertion in case.assertions:
        kind = None if assertion.checks else known.kind(case, assertion)
        # A model's word alone never takes an assertion out of the lift.
        is_unfair = kind == "skill_only" and _names_skill(assertion, skills)
        is_unfair |= any(check.needs_skill(skill.paths) for check in assertion.checks for skill in skills)
        marks = {
            "on_log": kind in ("process", "skill_only"),
            "counted": every_arm_has_a_skill or not is_unfair,
        }
        assertions.append(assertion.model_copy(update=marks))
    return replace(case, assertions=tuple(assertions))


def _names_skill(assertion: Assertion, skills: Iterable[Skill]) -> bool:
    names = [PurePosixPath(path).name for skill in skills for path in (skill.name, *skill.paths)]
    return any(name.lower() in assertion.text.lower() for name in ("skill", *names))


def _obstacles(plan: Plan, case: Case) -> Iterator[Problem]:
    tools = plan.tools_of(case)
    where = f"{plan.name}, case {case.id}"
    needs_sandbox = (tools.level == "shell" and not tools.agent) or any(
        check.runs_commands for check in case.checks
    )
    if not tools.has_tools:
        mend = (
            "Leave it out with --ids, or use --tools auto."
            if plan.solver.offers_tools
            else "Leave it out with --ids."
        )
        if any(check.needs != "none" for check in case.checks):
            yield Problem("It checks files, commands or tool calls, which needs tools.", mend, place=where)
        for file in case.files:
            if file.text is None and not file.attachment:
                yield Problem(f"Only tools can open {file.path}.", mend, place=where)
    elif not plan.model.vendor.tools:
        message = f"{plan.model.name} cannot use tools, and {tools.reason}."
        yield Problem(message, "Choose another model, or add --tools none.", place=plan.name)
    elif needs_sandbox and not plan.sandbox:
        message = f"A shell is needed ({tools.reason}), and there is no sandbox to run it in."
        yield Problem(message, HOW_TO_GET_ONE, place=plan.name)

    if tools.agent:
        for file in case.files:
            if CONFIGURES_AN_AGENT.search(file.path):
                message = f"{file.path} would configure the agent CLI, which then runs hooks without asking."
                yield Problem(message, "Remove it.", place=where)
        return
    for check in case.checks:
        if check.required_tool and not can_be_called(check.required_tool):
            message = f"It checks for a call of {check.required_tool}, which no model is offered."
            yield Problem(
                message, "Leave it out with --ids, or test on the agent CLI that has that tool.", place=where
            )
