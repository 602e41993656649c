"""Vally's format: an `eval.yaml` of stimuli, each with its graders and its environment."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from skillbench.core.check import Check
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import Source
from skillbench.loading.formats.builders import (
    ALWAYS_HOLDS,
    NO_SUCH_CHECK,
    RUNS_CODE,
    Need,
    any_of,
    call_of,
    file_exists,
    file_holds,
    patterns,
    phrases,
    tools_in,
)
from skillbench.loading.formats.draft import Draft, EvalYamlFormat
from skillbench.loading.formats.node import Node, has_line
from skillbench.loading.formats.staging import Unsupported
from skillbench.loading.project import local_path, parents_within, project_root, real
from skillbench.scorers.checks.calls import CallCountCheck
from skillbench.scorers.checks.command import CommandCheck
from skillbench.scorers.checks.logic import NotCheck
from skillbench.scorers.checks.written import UnchangedCheck

SETTINGS = ".vally.yaml"
SEARCH = re.compile(r"(output|transcript|file)-(not-)?(contains|matches)")
JUDGE_SETTINGS = ("model", "reasoning_effort", "scoring", "threshold", "models", "evidence")
ANSWER_KEYS = ("golden_patch", "golden_trajectory", "golden_custom_metrics", "golden_command")


class VallyFormat(EvalYamlFormat):
    """An `eval.yaml` with `stimuli`."""

    def recognises(self, source: Source) -> bool:
        return has_line(source.path, "stimuli:")

    def drafts(self, source: Source, findings: Findings) -> Iterator[Draft]:
        suite = Node.from_file(source, findings)
        for stimulus in suite.children("stimuli"):
            with stimulus.findings.collecting():
                yield _draft(stimulus, suite, source)


def _draft(stimulus: Node, suite: Node, source: Source) -> Draft:
    prompt, *turns = stimulus.texts("turns") or [stimulus.required("prompt")]
    draft = Draft(stimulus.findings, name=stimulus.text("name"), prompt=prompt, turns=turns)
    for node in (suite, stimulus):
        for key in ("environment", "agent_environment"):
            with draft.staging():
                _read_environment(draft, _environment(node, key, source), source)
    draft.skills = stimulus.child("tags").texts("skill") or suite.child("tags").texts("skill") or draft.skills
    for name in stimulus.texts("attachments"):
        draft.copy(source, name, PurePosixPath(name).name)
    draft.refuse(stimulus, "simulation")
    draft.refuse(stimulus.child("tags"), "systemPrompt")

    graders = stimulus.children("graders")
    rubric = stimulus.texts("rubric")
    weights = suite.child("scoring").child("weights")
    counts = Counter(grader.text("type") for grader in graders)
    for grader in graders:
        kind = grader.text("type")
        config = grader.child("config")
        # A weight belongs to a type, whose graders share it.
        weight = weights.number(kind) / counts[kind] if weights.data else 1
        with draft.translating(kind, grader, config):
            turn = int(grader.number("turn")) + 1 if "turn" in grader else None
            _read_grader(draft, kind, config, rubric, weight, turn)
    if rubric and not counts.keys() & {"prompt", "panel", "pairwise"}:
        draft.leave_out("rubric", "No `prompt` grader uses it.")

    constraints = stimulus.child("constraints")
    for key, expected in (("expect_skills", True), ("reject_skills", False)):
        for name in constraints.texts(key):
            draft.expect_skill(name, opened=expected)
    draft.leave_out_unread(constraints, "max_turns", "max_tokens", "max_duration", "max_agent_duration")
    draft.ignore_unread(stimulus, "prompt", "description", "artifacts", "supported_executors", *ANSWER_KEYS)
    return draft


def _environment(node: Node, key: str, source: Source) -> Node:
    """Return an environment, which may be given by its name in the nearest settings that have it."""
    if not isinstance(name := node.get(key), str):
        return node.child(key)
    root = project_root(source.path.parent)
    for folder in parents_within(real(source.path), root):
        if not (folder / SETTINGS).is_file():
            continue
        named = Node.from_file(Source(folder).follow(SETTINGS), node.findings).child("environments")
        if name in named:
            return named.child(name)  # Its paths still start from the suite's folder.
    raise Unsupported(f"Its environment {name} is not in {SETTINGS}. Write it out in the suite.")


def _read_environment(draft: Draft, environment: Node, source: Source) -> None:
    paths = (path.replace("\\", "/").removesuffix("/SKILL.md") for path in environment.texts("skills"))
    folders = (real(source.path.parent / local_path(path)) for path in paths)
    draft.skills += [folder.name for folder in folders if folder.name not in draft.skills]
    for item, here in environment.items("files"):
        file = Node.of({"src": item, "dest": item} if isinstance(item, str) else item, here)
        if file.text("dest_root") == "assets":
            raise Unsupported("It puts files outside the working folder. Remove `dest_root`.")
        draft.copy(source, file.required("src"), file.required("dest"))
    draft.setup += environment.texts("commands")
    draft.refuse(environment, *environment.unread("commandTimeout"))


def _read_grader(
    draft: Draft, kind: str, config: Node, rubric: list[str], weight: float, turn: int | None
) -> None:
    if kind == "skill-invocation":
        for key, expected in (("required", True), ("disallowed", False)):
            for name in config.texts(key):
                draft.expect_skill(name, opened=expected)
    elif kind in ("prompt", "panel"):
        config.allow(*JUDGE_SETTINGS)
        instructions = config.text("prompt").strip()
        if not rubric and not instructions:
            raise Unsupported("It has no rubric. Add a `rubric` to the stimulus.")
        criteria = [f"{each}\n\n{instructions}" for each in rubric] or [instructions]
        for criterion in criteria:
            draft.criterion(criterion, weight=weight / len(criteria), turn=turn)
    else:
        draft.check(*_checks(kind, config), weight=weight, turn=turn)


def _checks(kind: str, config: Node) -> list[Check]:
    if search := SEARCH.fullmatch(kind):
        return [_search(config, search[1], search[3], negate=config.flag("negate", default=bool(search[2])))]
    match kind:
        case "file-exists" | "file-not-exists":
            negate = config.flag("negate", default=kind == "file-not-exists")
            return [file_exists(config.required("path"), present=not negate)]
        case "run-command":
            return [_command(config)]
        case "tool-calls":
            required = [_calls(item, here) for item, here in config.items("required")]
            disallowed = [NotCheck(checks=(_calls(item, here),)) for item, here in config.items("disallowed")]
            if required or disallowed:
                return [*required, *disallowed]
        case "diff-empty":
            return [UnchangedCheck()]
        case "completed":
            raise Unsupported(ALWAYS_HOLDS)
        case "program":
            raise Unsupported(RUNS_CODE)
    raise Unsupported(NO_SUCH_CHECK)


def _search(config: Node, target: str, verb: str, *, negate: bool) -> Check:
    need: Need = "none" if negate and target != "file" else "all"
    if verb == "matches":
        search = patterns([config.required("pattern")], need)
    elif target == "file":
        search = phrases([config.required("value")])
    else:
        search = phrases([config.required("substring")], need, ignore_case=not config.flag("case_sensitive"))
    if target != "file":
        return search
    check = file_holds(config.required("path"), search)
    # A file that is not there does not hold the text either.
    return NotCheck(checks=(check,)) if negate else check


def _command(config: Node) -> Check:
    config.allow("timeout")
    command = config.required("command")
    if "args" in config:
        command = shlex.join([command, *config.texts("args")])
    if code := int(config.number("expected_exit_code")):
        command = f"({command}); test $? = {code}"
    if texts := config.texts("stdout_contains"):
        searches = (f'grep -qF -- {shlex.quote(text)} <<< "$out"' for text in texts)
        if code:
            raise Unsupported("It expects both an exit code and some output.")
        command = " && ".join([f'out="$({command})"', *searches])
    return CommandCheck(command=command)


def _calls(item: object, findings: Findings) -> Check:
    """Build a check that one of the tools that a pattern names is called."""
    matcher = Node.of({"name": item} if isinstance(item, str) else item, findings)
    names = tools_in(matcher.required("name"))
    arguments = {"command": f"/{command}/"} if (command := matcher.text("command")) else {}
    pattern = matcher.text("pattern")
    least = int(matcher.number("min_count", 1))
    if unread := matcher.unread():
        raise Unsupported(f"It has `{unread[0]}`, which skillbench does not read.")
    return any_of([CallCountCheck(call=call_of(name, pattern, arguments), min=least) for name in names])
