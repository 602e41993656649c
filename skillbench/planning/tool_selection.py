"""Decides which tools each case gets."""

from collections.abc import Iterator
from typing import get_args

from skillbench.core.case import Case
from skillbench.core.tools import NO_TOOLS, ToolConfig, ToolLevel
from skillbench.planning.classification import Classifications
from skillbench.planning.plan import Plan


def is_left_to_model(plan: Plan, case: Case) -> bool:
    """Whether a model decides on the tools. A case with only typed checks says what it needs."""
    may_get_tools = plan.options.tools == "auto" and plan.model.vendor.tools and plan.solver.offers_tools
    return may_get_tools and case.tools is None and not case.has_only_checks


def tools_for(plan: Plan, case: Case, known: Classifications) -> ToolConfig:
    """Choose the tools that a case is known to need so far."""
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
    if is_left_to_model(plan, case) and (need := known.need(case)):
        if need.lacks == "network" and plan.options.network:  # Only a command can reach it.
            return "shell", "it needs the internet"
        return need.needs, need.reason
    return "none", ""


def _evident_needs(plan: Plan, case: Case) -> Iterator[tuple[ToolLevel, str]]:
    """Yield the needs that it takes no model to see."""
    levels = {check.needs for check in case.checks}
    if "shell" in levels:
        yield "shell", "it checks a command"
    if "files" in levels:
        yield "files", "it checks files or tool calls"
    if case.setup:
        yield "shell", "it has a set-up"
    if case.tools is False:
        return
    if case.tools:
        yield "files", "it says so"
    if case.mocks.commands:
        yield "shell", "it has mock commands"
    if case.mocks.tools or plan.servers:
        yield "files", "it has MCP tools"
    if any(arm.skill and arm.skill.has_scripts for arm in plan.arms):
        yield "shell", "the skill has scripts"
    if case.files and plan.model.vendor.tools:
        yield "files", "it has input files"
    if any(arm.is_too_large_to_inline for arm in plan.arms):
        yield "files", "the skill's references are too large for the prompt"
