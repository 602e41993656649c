"""Translates the checks of skill-up: `expect`, and its judges."""

from pathlib import Path

from skillbench.core.check import Check
from skillbench.loading.documents import with_numbers
from skillbench.loading.formats.builders import (
    ALWAYS_HOLDS,
    NO_SUCH_CHECK,
    RUNS_CODE,
    Need,
    call_of,
    file_exists,
    file_holds,
    is_called,
    patterns,
    phrases,
)
from skillbench.loading.formats.draft import Draft
from skillbench.loading.formats.node import Node
from skillbench.loading.formats.staging import Unsupported
from skillbench.scorers.checks.logic import AnyCheck, NotCheck

SEARCH_KEYS: dict[Need, tuple[str, ...]] = {
    "all": ("all", "must_contain", "must_contain_all", "contains_all"),
    "any": ("any", "must_contain_any", "contains_any"),
    "none": ("not", "must_not_contain", "not_contains"),
}
LISTS = ("must_contain", "must_not_contain", "files_exist", "files_not_exist", "file_contains")


def read_expect(draft: Draft, defaults: Node, own: Node) -> None:
    """Translate a case's `expect`, whose lists add to those of the suite's defaults."""
    merged = defaults.data | own.data
    for key in LISTS:
        merged[key] = [item for node in (defaults, own) for item, _ in node.items(key)]
    expect = Node.of(merged, own.findings)
    for key in expect.unread():
        with draft.translating(key):
            draft.check(*_rule(key, expect))


def read_judge(draft: Draft, judge: Node) -> None:
    """Translate a judge."""
    kind = judge.text("type")
    if kind == "agent_judge":
        for criterion in judge.texts("criteria"):
            draft.criterion(criterion)
        draft.ignore_unread(judge, "id", "model", "engine", "pass_threshold", "timeout_seconds", "context")
    elif kind == "rule_based":
        for outcome in ("success", "failure"):
            for rule in judge.children(outcome):
                _read_rule(draft, rule, is_failure=outcome == "failure")
        draft.leave_out_unread(judge, "id", "timeout_seconds")
    elif judge.data:
        draft.leave_out(kind or "judge", RUNS_CODE if kind == "script" else NO_SUCH_CHECK)


def searches(node: Node, *, regex: bool = False) -> list[Check]:
    """Build the searches that an object lists. In skill-up, case always counts."""
    build = patterns if regex else phrases
    checks: list[Check] = [
        build(node.texts(key), need) for need, keys in SEARCH_KEYS.items() for key in keys if node.texts(key)
    ]
    if not checks:
        raise Unsupported("It has nothing to look for.")
    return checks


def _read_rule(draft: Draft, rule: Node, *, is_failure: bool) -> None:
    for key in rule.unread("name", "description"):
        with draft.translating(key):
            turn = int(rule.child(key).number("turn")) if "turn" in key else 0
            checks = _rule(key, rule)
            draft.check(*([NotCheck(checks=tuple(checks))] if is_failure else checks), turn=turn or None)


def _rule(key: str, rule: Node) -> list[Check]:
    match key:
        case "must_contain" | "must_not_contain":
            return [phrases(rule.texts(key), "all" if key == "must_contain" else "none")]
        case "files_exist" | "files_not_exist":
            return [_exists(path, present=key == "files_exist") for path in rule.texts(key)]
        case "file_contains":
            files = rule.children(key)
            return [file_holds(file.required("path"), phrases([file.required("content")])) for file in files]
        case "exit_code":
            raise Unsupported(ALWAYS_HOLDS)
        case "output_contains" | "output_matches" | "turn_response_contains" | "turn_response_not_contains":
            config = rule.child(key)
            checks = searches(config, regex=key == "output_matches")
        case "tool_called" | "tool_called_in_turn" | "tool_not_called_in_turn":
            config = rule.child(key)
            call = call_of(config.required("name"), arguments=with_numbers(config.child("args").data))
            checks = [is_called(call, called="_not_" not in key)]
        case _:
            raise Unsupported(NO_SUCH_CHECK)
    if unread := config.unread("turn"):
        raise Unsupported(f"It has `{unread[0]}`, which skillbench does not read.")
    return checks


def _exists(path: str, *, present: bool) -> Check:
    """Build a check on a path, at which a folder counts as much as a file."""
    file = file_exists(path)
    either = AnyCheck(checks=(file, file.model_copy(update={"folder": True})))
    if Path(path).suffix:
        return file_exists(path, present=present)
    return either if present else NotCheck(checks=(either,))
