"""Decides which cases get tools, and which of their assertions cannot be graded like the rest."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from skillbench.core.assertion import Assertion, CommandCheck, ToolCheck
from skillbench.core.case import Case
from skillbench.core.errors import InputError, Problem
from skillbench.core.tools import ToolConfig, Tools
from skillbench.planning.classification import Sorted
from skillbench.planning.plan import Plan
from skillbench.sandbox.deeds import can_be_called, needs_the_skill
from skillbench.sandbox.engines import HOW_TO_GET_ONE, find_sandbox
from skillbench.sandbox.tool_names import same_tool
from skillbench.scorers.structured import Unreadable
from skillbench_providers.client import Caller
from skillbench_providers.errors import ProviderError, Rejected, Stopped

CONFIGURES_AN_AGENT = re.compile(r"(^|/)(\.claude|\.codex|\.agents)(/|$)|(^|/)\.mcp\.json$", re.IGNORECASE)


def equip(plan: Plan, known: Sorted) -> Plan:
    """By what is known so far. Raises `InputError` if a case needs what cannot be had."""
    kits = {case.slug: _kit(plan, case, known) for case in plan.cases}
    if problems := [problem for case in plan.chosen for problem in _obstacles(plan, case, kits[case.slug])]:
        raise InputError(*dict.fromkeys(problems))
    plan = replace(plan, kits=kits)
    cases = tuple(
        replace(case, assertions=tuple(_marked(plan, case, each, known) for each in case.assertions))
        if plan.has_log(case)
        else case
        for case in plan.cases
    )
    return replace(plan, cases=cases)


async def sort_and_equip(plan: Plan, caller: Caller) -> Plan:
    known = Sorted(caller.journal, caller.epoch)
    cases = to_sort(equip(plan, known), known)
    try:
        await known.learn(cases, caller.tab(plan.grader, "sort"))
    except (Rejected, Unreadable) as error:
        plan.options.observer.announced(
            f"The cases of {plan.name} could not be sorted, so they get tools: {error}"
        )
        known.assume_tools(cases)
    except ProviderError as error:
        # Answers that were bought on a guess might have to be bought again.
        caller.halt(
            error if isinstance(error, Stopped) else Stopped(f"{plan.grader.name} keeps failing: {error}")
        )
    return equip(plan, known)


def to_sort(plan: Plan, known: Sorted) -> list[Case]:
    """The cases of an equipped plan about which a model must still be asked."""
    may_get_tools = plan.options.tools != "none" and plan.model.vendor.tools and plan.given is None

    def is_open(case: Case) -> bool:
        judged = [assertion for assertion in case.assertions if not assertion.checks]
        if plan.has_log(case):
            return not all(known.kind(case, assertion) for assertion in judged)
        return may_get_tools and _is_for_the_model_to_say(plan, case) and not known.need(case)

    return list(filter(is_open, plan.chosen))


def _is_for_the_model_to_say(plan: Plan, case: Case) -> bool:
    """A case whose assertions all search the answer's text asks for nothing but that text."""
    only_text = bool(case.assertions) and all(assertion.checks for assertion in case.assertions)
    return plan.options.tools == "auto" and case.tools is None and not only_text


def _kit(plan: Plan, case: Case, known: Sorted) -> ToolConfig:
    options, vendor = plan.options, plan.model.vendor
    needs = list(_needs(plan, case))
    if not needs and _is_for_the_model_to_say(plan, case) and vendor.tools:
        need = known.need(case)
        needs = [(need.needs, need.reason)] if need else []
    least, why = max(needs, key=lambda need: ("none", "files", "shell").index(need[0]), default=("none", ""))
    if options.tools != "auto":
        least, why = options.tools, f"--tools {options.tools}"
    if plan.given is not None:
        return ToolConfig()
    if least == "none" and options.load == "inline":
        return ToolConfig(agent=vendor.agent, max_turns=options.max_turns if vendor.agent else 0)
    sandbox = find_sandbox(*plan.hidden)
    # A case that needs files is often the better for a shell too, so it gets one where that is safe.
    spare = options.tools == "auto" and least == "files" and (sandbox or vendor.agent)
    tools: Tools = "shell" if least == "shell" or spare else "files"
    return ToolConfig(
        tools,
        options.load == "on-demand",
        vendor.agent,
        options.network,
        options.max_turns,
        "--load on-demand" if least == "none" else why,
        sandbox,
    )


def _needs(plan: Plan, case: Case) -> Iterator[tuple[Tools, str]]:
    """The signs that need no model to read them."""
    checks = [check for assertion in case.assertions for check in assertion.checks]
    if any(
        isinstance(c, CommandCheck) or (isinstance(c, ToolCheck) and same_tool(c.tool, "Bash"))
        for c in checks
    ):
        yield "shell", "it checks a command"
    if any(assertion.needs_tools for assertion in case.assertions):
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


def _marked(plan: Plan, case: Case, assertion: Assertion, known: Sorted) -> Assertion:
    skills = [arm.skill for arm in plan.arms if arm.skill]
    kind = None if assertion.checks else known.kind(case, assertion)
    # A model's word alone never takes an assertion out of the lift: it must also name the skill or its files.
    names = [
        "skill",
        *(PurePosixPath(path).name for s in skills for path in (s.name, *s.references, *s.resources)),
    ]
    named = kind == "skill_only" and any(name.lower() in assertion.text.lower() for name in names)
    unfair = named or any(needs_the_skill(check, skill) for check in assertion.checks for skill in skills)
    counted = not unfair or len(skills) == len(plan.arms)
    return assertion.model_copy(update={"on_log": kind in ("process", "skill_only"), "counted": counted})


def _obstacles(plan: Plan, case: Case, kit: ToolConfig) -> Iterator[Problem]:
    where, model = f"{plan.name}, case {case.id}", plan.model
    checks = [check for assertion in case.assertions for check in assertion.checks]
    if kit.tools == "none":
        mend = "Leave it out with --ids" + ("." if plan.given is not None else ", or use --tools auto.")
        if any(assertion.needs_tools for assertion in case.assertions):
            yield Problem("It checks files, commands or tool calls, which needs tools.", mend, place=where)
        for file in (file for file in case.files if file.text is None and not file.attachment):
            yield Problem(f"Only tools can open {file.path}.", mend, place=where)
    elif not model.vendor.tools:
        yield Problem(
            f"{model.name} cannot use tools, and {kit.why}.",
            "Choose another model, or --tools none.",
            place=plan.name,
        )
    elif not kit.sandbox and (
        (kit.tools == "shell" and not kit.agent) or any(isinstance(c, CommandCheck) for c in checks)
    ):
        yield Problem(
            f"A shell is needed ({kit.why}), and there is no sandbox to run it in.",
            HOW_TO_GET_ONE,
            place=plan.name,
        )
    for check in checks:
        if isinstance(check, ToolCheck) and check.called and not kit.agent and not can_be_called(check.tool):
            mend = "Leave it out with --ids, or test on the agent CLI that has that tool."
            yield Problem(
                f"It checks for a call of {check.tool}, which no model is offered.", mend, place=where
            )
    for file in (file for file in case.files if kit.agent and CONFIGURES_AN_AGENT.search(file.path)):
        yield Problem(
            f"{file.path} would configure the agent CLI, which runs hooks unasked.", "Remove it.", place=where
        )
