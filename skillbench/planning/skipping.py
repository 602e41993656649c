"""Finds what a case needs and cannot have. Such a case is skipped, since its score would mean nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import PurePosixPath

from skillbench.core.case import Case
from skillbench.core.errors import InputError, Problem
from skillbench.loading.findings import listed
from skillbench.loading.siblings import siblings
from skillbench.planning.classification import Lack, Need
from skillbench.planning.plan import Plan, by_workspace
from skillbench.sandbox.engines import HOW_TO_GET_ONE, missing_programs
from skillbench.sandbox.tool_names import can_be_called, same_tool

CONFIGURES_AN_AGENT = re.compile(r"(^|/)(\.claude|\.codex|\.agents)(/|$)|(^|/)\.mcp\.json$", re.IGNORECASE)
REACHES_OUTSIDE = re.compile(r"mcp__|web_?(search|fetch)$", re.IGNORECASE)
PROGRAM = re.compile(r"[a-z0-9][a-z0-9_.+-]*")

HOW_TO_GET_A_TOOL = "Add a mock under evals/mocks/ (see docs/mocks.md), or name a real server with --mcp."
REMEDIES: dict[Lack, tuple[str, str]] = {
    "tool": ("a tool or a service", HOW_TO_GET_A_TOOL),
    "network": ("the internet", "Add --network, or give it the pages in `files`."),
    "files": ("files that it is not given", "List them in `files`, or make them in `setup`."),
    "skill": ("another skill", "Add --load on-demand, which offers the project's other skills."),
    "conversation": (
        "messages that it does not hold",
        "Put earlier ones in `context`. Write later ones in `turns`, or describe the `user`.",
    ),
    "routing": (
        "the skill to stay closed",
        "Give it `should_trigger: false`, which makes it a trigger query.",
    ),
}
HOW_TO_OVERRULE = "To run it as it is, set its `tools` to true or false."


def reason_to_skip(plan: Plan, case: Case, shortage: Need | None) -> str | None:
    """Say what a case lacks, and the remedy. `shortage` is what the grader's model said of it."""
    if not plan.solver.offers_tools:  # The answers exist already.
        return None if plan.has_log(case) else next(_lacks_any_tools(plan, case), None)
    # What the case itself declares overrules a model's word.
    said = shortage if case.tools is None else None
    reasons = chain(
        lacks_its_checks(case),
        _lacks_any_tools(plan, case),
        _lacks_a_sandbox(plan, case),
        lacks_named_tools(case, offered_tools(plan, case), is_agent=plan.model.vendor.agent),
        _would_configure_agent(plan, case),
    )
    # These are given together, so that mending one does not merely reveal the other.
    shortages = chain(_lacks_programs(plan, case, said), _lacks_by_model(plan, case, said))
    return case.skip or next(reasons, None) or " ".join(shortages) or None


def reason_unknown(error: str) -> str:
    """Say that it could not be learnt what a case needs. Running it on a guess could give a wrong score."""
    remedy = "Run again, choose another --grader, or add --tools none if the cases need no tools."
    return f"The grader's model could not say what it needs ({error}). {remedy}"


def offered_tools(plan: Plan, case: Case) -> list[str]:
    """List the tools of mocks and real servers, by name."""
    served = [tool.name for server in plan.servers for tool in server.tools]
    return sorted([*(tool.full_name for tool in case.mocks.tools), *served])


def absent_tools(plan: Plan, case: Case) -> list[str]:
    """List the MCP tools that a skill of the plan names and that the case is not offered."""
    offered = offered_tools(plan, case)
    return sorted(name for name in plan.named_mcp_tools if not is_offered(name, offered))


def refuse_if_nothing_runs(plans: Sequence[Plan]) -> None:
    """Raise `InputError` if all cases are skipped, or all those of one model. Other skills may still run."""
    idle = [plan for plan in plans if not plan.chosen]
    running = by_workspace(plan for plan in plans if plan.chosen)
    problems = [
        Problem(f"{subject} skipped. {reason}", place=plan.name)
        for plan in idle
        if not running or plan.workspace in running
        for subject, reason in _grouped(plan)
    ]
    if problems:
        raise InputError(*dict.fromkeys(problems), advice="No case is left to run, so no answer was bought.")


def _grouped(plan: Plan) -> Iterator[tuple[str, str]]:
    """Yield each reason once, after words that name its cases, such as "Cases 1, 2 are"."""
    for reason in dict.fromkeys(plan.skipped.values()):
        ids = [str(case.id) for case in plan.cases if plan.skipped.get(case.slug) == reason]
        subject = f"Cases {listed(ids)} are" if len(ids) > 1 else f"Case {ids[0]} is"
        yield subject, reason


def lacks_its_checks(case: Case) -> Iterator[str]:
    """Yield a reason if any answer would pass the checks that are left of a case."""
    inputs = [file.path for file in case.files]
    if case.unchecked and case.assertions and all(each.is_guard(inputs) for each in case.assertions):
        yield (
            f"Some of its checks cannot be run here ({', '.join(case.unchecked)}), "
            "and doing nothing would pass the rest. Add an assertion about the result."
        )


def _lacks_any_tools(plan: Plan, case: Case) -> Iterator[str]:
    tools = plan.tools_of(case)
    if tools.has_tools:
        if not plan.model.vendor.tools:
            remedy = "Choose another model, or add --tools none."
            yield f"{plan.model.name} cannot use tools, and {tools.reason}. {remedy}"
        return
    remedy = "Use --tools auto." if plan.solver.offers_tools else "The stored answers were made without any."
    if any(check.needs != "none" for check in case.checks):
        yield f"It checks files, commands or tool calls, which needs tools. {remedy}"
    if case.setup and plan.solver.offers_tools:
        yield f"Only tools can see what its set-up makes. {remedy}"
    for file in case.files:
        if file.text is None and not file.attachment:
            yield f"Only tools can open {file.path}. {remedy}"


def _lacks_a_sandbox(plan: Plan, case: Case) -> Iterator[str]:
    tools = plan.tools_of(case)
    runs_our_shell = tools.level == "shell" and not tools.agent
    runs_commands = runs_our_shell or case.setup or any(check.runs_commands for check in case.checks)
    if runs_commands and not plan.sandbox:
        yield f"A shell is needed ({tools.reason}), and there is no sandbox to run it in. {HOW_TO_GET_ONE}"


def lacks_named_tools(case: Case, offered: Sequence[str], *, is_agent: bool) -> Iterator[str]:
    """Yield a reason for each tool that the case declares or checks for, and that is not offered."""
    checked = [check.required_tool for check in case.checks if check.required_tool]
    for name in [*checked, *filter(REACHES_OUTSIDE.match, case.required_tools)]:
        if can_be_called(name) or is_offered(name, offered):
            continue
        if name.startswith("mcp__"):
            yield f"It needs the tool {name}, which is not offered. {HOW_TO_GET_A_TOOL}"
        elif not is_agent:
            yield f"It needs the tool {name}, which only an agent CLI may have. Test on one, or add a mock."


def is_offered(name: str, offered: Iterable[str]) -> bool:
    return any(same_tool(name, tool) for tool in offered)


def _would_configure_agent(plan: Plan, case: Case) -> Iterator[str]:
    for file in case.files:
        if plan.model.vendor.agent and CONFIGURES_AN_AGENT.search(file.path):
            yield f"{file.path} would make the agent CLI run hooks without asking. Remove it."


def _lacks_programs(plan: Plan, case: Case, said: Need | None) -> Iterator[str]:
    if plan.tools_of(case).level != "shell" or not plan.sandbox:
        return
    checked = [check.required_program for check in case.checks if check.required_program]
    if missing := missing_programs(plan.sandbox, checked):
        remedy = "Lend it an installation with --software. A check does not see mock commands."
        yield f"It runs {', '.join(missing)}, which the sandbox does not have. {remedy}"
    if not said or plan.options.network:  # With the network, a trial may install a program.
        return
    settled = {*checked, *_supplied_names(plan, case), *(command.name for command in case.mocks.commands)}
    names = [name for name in said.programs if PROGRAM.fullmatch(name) and name not in settled]
    if missing := missing_programs(plan.sandbox, names):
        remedy = "Lend it an installation with --software, or add a mock command (see docs/mocks.md)."
        yield f"It runs {', '.join(missing)}, which the sandbox does not have. {remedy}"


def _supplied_names(plan: Plan, case: Case) -> set[str]:
    """List what may be a program outside the PATH: any file that is given, and any word of the set-up."""
    paths = [file.path for file in case.files]
    paths += [path for skill in plan.skills for path in skill.paths]
    return {PurePosixPath(path).name for path in paths} | set(PROGRAM.findall(" ".join(case.setup)))


def _lacks_by_model(plan: Plan, case: Case, said: Need | None) -> Iterator[str]:
    if not said:
        return
    provided: dict[Lack, object] = {
        "nothing": True,
        "network": plan.options.network,
        "files": case.setup,
        "skill": plan.options.load == "on-demand" or not _names_absent_sibling(plan, said),
        "conversation": case.turns or case.user is not None,
    }
    if not provided.get(said.lacks):
        thing, remedy = REMEDIES[said.lacks]
        yield f"It needs {thing}: {(said.missing or said.reason).rstrip('.')}. {remedy} {HOW_TO_OVERRULE}"


def _names_absent_sibling(plan: Plan, said: Need) -> bool:
    """Whether the missing skill is another of the project. The model cannot know which one is under test."""
    if said.lacks != "skill":
        return False
    skills = plan.skills
    linked = {PurePosixPath(path).parent.name for skill in skills for path in skill.paths}
    words = set(re.findall(r"[\w-]+", said.missing))
    others = [other for skill in skills[:1] for other in siblings(skill)]
    return any(
        {other.name, other.folder.name} & words and other.folder.name not in linked for other in others
    )
