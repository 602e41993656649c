"""Every hash and key of the experiment that workspaces and journals store.

A change here makes users pay again for calls that they have, or ends the comparison with their earlier
results. So each is built from plain values and from names that are written out, never from a class or its
fields. Some names are those of the first release, and differ from the code's. tests/stored/ pins them all.
The keys of single calls are in `skillbench_providers.keys`, and a skill's hash is `Skill.digest`.
"""

from collections.abc import Iterable
from pathlib import Path

from pydantic_core import to_json

from skillbench.core.assertion import Assertion
from skillbench.core.case import Case
from skillbench.core.results import Metadata
from skillbench.core.skill import Skill
from skillbench.core.spelling import Spelling
from skillbench.core.tools import ToolConfig
from skillbench_providers.keys import digest

PROMPT_VERSIONS = {
    "skill": "7c39a5bc1f4d",
    "task": "7d21b12633a8",
    "grade_rules": "9d56b9fe4bc6",
    "grade": "fdf81d19ba1d",
    "compare_rules": "f0d50083dbb6",
    "compare": "926b42b6742a",
    "exhibit": "19a80727dfd0",
    "rate_rules": "e83c39230058",
}
"""Results are compared only if these match. Change one when an edit of its template can move a score."""

TOKEN_LIMITS = "token limits"
"""The key of the journal's note that lists every --max-tokens that was used."""


CONTROLLED = "controlled"
"""The key of the journal's note that says that the grader has been given controls in this workspace."""


def answer_draw(sample: str, surroundings: str, twin: int, run: int) -> str:
    """Name one draw of an answer. `twin` counts the tasks of a plan whose requests are identical."""
    return f"{sample}/{surroundings}/{twin}/{run}"


def probe_draw(sample: str, case: Case, twin: int, run: int) -> str:
    """Name one draw of a trigger probe."""
    return f"{sample}/{twin}/{case.slug}/{run}"


def agent_probe_draw(draw: str, skill: Skill, listed: Iterable[Skill]) -> str:
    """Add the listed skills to a probe's draw, since a request to an agent CLI does not hold them."""
    return f"{draw}/{digest(skill.name, *(each.text for each in listed))}"


def repeated_draw(draw: str, repeat: int) -> str:
    """Name the draw that replaces an empty or malformed reply. The first, with `repeat` 0, is unchanged."""
    return draw + "/again" * repeat


def confirmation_sample(metadata: Metadata) -> str:
    """Name a gate's new draws. They differ for each pair of versions, so one lucky draw serves only one."""
    arms = tuple(
        Spelling("ArmRecord", label=arm.label, skill_hash=arm.skill_hash, skill_tokens=arm.skill_tokens)
        for arm in metadata.arms
    )
    if metadata.seen_answers:  # The assertions may have been fitted to the last confirmation too.
        return f"confirm {digest(arms, metadata.assertions_hash)}"
    return f"confirm {digest(arms)}"


def surroundings(
    case: Case, skill: Skill | None, tools: ToolConfig, toolsets: Iterable[str], setup: str
) -> str:
    """Hash everything that a trial can reach and that its request does not hold."""
    if not tools.has_folder:
        return ""
    files = [(file.path, digest(file.data)) for file in case.files]
    return digest(
        _tools(tools), skill and skill.digest, files, *filter(None, [*toolsets, setup, _mocks(case)])
    )


def case_need(case: Case) -> str:
    """Return the key of the note that says which tools a prompt needs."""
    return digest("need", case.prompt)


def case_lack(case: Case, provisions: str) -> str:
    """Return the key of the note that says what a case lacks, when it is provided with these things."""
    return digest("lack", case.prompt, case.turns, provisions)


def case_setup(case: Case, software: Iterable[Path], *, network: bool) -> str:
    """Return the key of the note that names the folder made by a case's set-up, or "" if it has none."""
    if not case.setup:
        return ""
    files = [(file.path, digest(file.data)) for file in case.files]
    return digest("setup", case.setup, files, [str(path) for path in software], network)


def assertion_kind(case: Case, assertion: Assertion) -> str:
    """Return the key of the note that says what an assertion is about."""
    return digest("kind", case.prompt, assertion.text)


def cases_hash(cases: Iterable[tuple[Case, ToolConfig]]) -> str:
    """Hash what the model is asked and given."""
    return _in_any_order(
        (case.prompt, _tools(tools), [(file.path, file.data) for file in case.files], *_staging(case))
        for case, tools in cases
    )


def assertions_hash(cases: Iterable[Case]) -> str:
    """Hash what the answers are graded on."""
    return _in_any_order(
        (
            case.prompt,
            [_assertion(each) for each in case.assertions],
            *((reference.name, reference.text) for reference in case.grader_references),
        )
        for case in cases
    )


def plan_hash(metadata: Metadata, cases: Iterable[Case], sample: str, solver: str | None) -> str:
    """Hash a plan. Plans with the same hash make the same calls, and so can continue each other's work."""
    rubric = metadata.rubric
    known = {
        "skill_name": metadata.skill_name,
        "skill_hash": metadata.skill_hash,
        "iteration": None,
        "timestamp": None,
        "model": metadata.model,
        "served_models": [],
        "grader": metadata.grader,
        "served_graders": [],
        "judge": metadata.judge,
        "rubric": rubric
        and {"name": rubric.name, "dimensions": rubric.dimensions, "clear_gain": rubric.clear_gain},
        "arms": [
            {"label": arm.label, "skill_hash": arm.skill_hash, "skill_tokens": arm.skill_tokens}
            for arm in metadata.arms
        ],
        "evals_run": metadata.evals_run,
        "runs_per_configuration": 1,
        "alpha": metadata.alpha,
        "settings": metadata.settings,
        "epoch": None,
        "cases_hash": metadata.cases_hash,
        "assertions_hash": metadata.assertions_hash,
        "prompt_hashes": metadata.prompt_hashes,
        "stopped": None,
        "remarks": metadata.remarks,
    }
    return digest(to_json(known).decode(), [(case.slug, case.prompt) for case in cases], sample, solver)


def _tools(tools: ToolConfig) -> Spelling:
    return Spelling(
        "Kit",
        tools=tools.level,
        on_demand=tools.on_demand,
        agent=tools.agent,
        network=tools.network,
        max_turns=tools.max_turns,
    )


def _assertion(assertion: Assertion) -> tuple[object, ...]:
    checks = tuple(Spelling(check.stored_name, **check.stored_fields()) for check in assertion.checks)
    turn = [assertion.turn] if assertion.turn else []
    return assertion.id, assertion.text, assertion.weight, checks, *turn


def _staging(case: Case) -> list[object]:
    """List the dialogue, set-up and mocks of a case. One that has none hashes as it did in format 1."""
    is_plain = not case.turns and not case.setup and case.user is None and not _mocks(case)
    return [] if is_plain else [case.turns, case.user, case.setup, _mocks(case)]


def _mocks(case: Case) -> str:
    """Hash the mocks of a case. With none, this is empty."""
    tools = [
        (
            tool.full_name,
            tool.description,
            tool.schema,
            [
                (each.result, each.is_error, each.match, each.match_regex, each.is_exact, each.is_template)
                for each in tool.responses
            ],
            tool.role and (tool.role.instructions, tool.role.abort_when),
            tool.expect,
            tool.fixtures,
        )
        for tool in case.mocks.tools
    ]
    commands = [
        (
            command.name,
            [
                (each.stdout, each.stderr, each.exit_code, each.args, each.args_regex, each.pattern)
                for each in command.responses
            ],
        )
        for command in case.mocks.commands
    ]
    return digest(to_json([tools, commands]).decode()) if tools or commands else ""


def _in_any_order(parts: Iterable[object]) -> str:
    return digest(sorted(map(digest, parts)))[:16]
