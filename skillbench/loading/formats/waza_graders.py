"""Translates waza's graders. Most score the share of their checks that pass, so each check gets a share."""

import re
from collections.abc import Iterator

from skillbench.core.check import Check
from skillbench.loading.formats.builders import (
    NO_SUCH_CHECK,
    RUNS_CODE,
    Need,
    any_of,
    call_of,
    file_exists,
    file_holds,
    is_called,
    patterns,
    phrases,
    tools_in,
)
from skillbench.loading.formats.draft import ANY_SKILL, Draft
from skillbench.loading.formats.expressions import expression_checks
from skillbench.loading.formats.node import Node
from skillbench.loading.formats.staging import Unsupported
from skillbench.scorers.checks.logic import NotCheck
from skillbench.scorers.checks.text import TextCheck

PHRASE_KEYS: dict[str, tuple[Need, bool]] = {
    "contains": ("all", True),
    "not_contains": ("none", True),
    "contains_cs": ("all", False),
    "not_contains_cs": ("none", False),
}
"""What each key needs of its phrases, and whether it ignores case."""
PATTERN_KEYS: dict[str, Need] = {
    "regex_match": "all",
    "regex_not_match": "none",
    "must_match": "all",
    "must_not_match": "none",
}
TOOL_KEYS = {"required_tools": True, "expect_tools": True, "forbidden_tools": False, "reject_tools": False}


def read_expected(draft: Draft, expected: Node) -> None:
    """Translate a task's `expected`."""
    for key in ("should_trigger", "skill_activated"):
        if key in expected:
            draft.expect_skill(ANY_SKILL, opened=expected.flag(key))
    needs: dict[str, Need] = {"output_contains": "all", "output_not_contains": "none"}
    for key, need in needs.items():
        _share(draft, [phrases([each], need, ignore_case=True) for each in expected.texts(key)])
    if values := expected.texts("output_contains_any"):
        draft.check(phrases(values, "any", ignore_case=True))
    behavior = expected.child("behavior")
    with draft.translating("behavior"):
        _share(draft, list(_tool_checks(behavior)))
    draft.leave_out_unread(behavior)
    draft.leave_out_unread(expected)


def read_grader(draft: Draft, grader: Node, turn: int | None = None) -> None:
    """Translate a grader of a suite, a task or a checkpoint."""
    kind = grader.text("type") or "untyped"
    with draft.translating(kind):
        # Older files have the settings beside the type.
        config = Node.of(grader.data | grader.child("config").data, grader.findings)
        weight = config.number("weight") or 1
        match kind:
            case "prompt" | "llm":
                if config.text("mode") == "pairwise":
                    raise Unsupported("It compares two answers, which the A/B comparison does here.")
                criteria = config.text("prompt") or config.required("rubric")
                if len(criteria.split()) == 1 and criteria.isascii():
                    raise Unsupported("It names a rubric that is kept elsewhere. Write the rubric out.")
                draft.criterion(criteria, weight=weight, turn=turn)
            case "skill_invocation":
                for key, expected in (("required_skills", True), ("forbidden_skills", False)):
                    for name in config.texts(key):
                        draft.expect_skill(name, opened=expected)
                if config.get("required_skills") == [] and not config.flag("allow_extra", default=True):
                    draft.expect_skill(ANY_SKILL, opened=False)
                config.allow("mode", "allow_extra")
            case "code":
                _read_code(draft, config, weight, turn)
            case _:
                _share(draft, list(_checks(kind, config)), weight, turn)
        draft.leave_out_unread(config, "type", "name", "description", "config", "model", "continue_session")


def _share(draft: Draft, checks: list[Check], weight: float = 1, turn: int | None = None) -> None:
    for check in checks:
        draft.check(check, weight=weight / len(checks), turn=turn)


def _checks(kind: str, config: Node) -> Iterator[Check]:
    match kind:
        case "text" | "regex" | "keyword":
            yield from _searches(config)
        case "file":
            yield from (file_exists(path) for path in config.texts("must_exist"))
            yield from (file_exists(path, present=False) for path in config.texts("must_not_exist"))
            for content in config.children("content_patterns"):
                yield file_exists(content.required("path"))
                yield from (file_holds(content.required("path"), search) for search in _searches(content))
        case "diff":
            yield from (check for file in config.children("expected_files") for check in _fragments(file))
        case "behavior" | "tool_constraint":
            yield from _tool_checks(config)
        case "program":
            raise Unsupported(RUNS_CODE)
        case _:
            raise Unsupported(NO_SUCH_CHECK)


def _searches(config: Node) -> Iterator[TextCheck]:
    for key, (need, ignore_case) in PHRASE_KEYS.items():
        yield from (phrases([each], need, ignore_case=ignore_case) for each in config.texts(key))
    for key, need in PATTERN_KEYS.items():
        yield from (patterns([each], need) for each in config.texts(key))


def _fragments(file: Node) -> Iterator[Check]:
    """Yield the checks of a `diff` on one file. A fragment that starts with `-` must not be in it."""
    path = file.required("path")
    yield file_exists(path)
    for fragment in file.texts("contains"):
        if text := re.sub(r"^[+-]", "", fragment).strip():
            yield file_holds(path, phrases([text], "none" if fragment.startswith("-") else "all"))
    if file.unread():
        raise Unsupported("It compares a file with a snapshot, which skillbench does not do.")


def _tool_checks(config: Node) -> Iterator[Check]:
    for key, called in TOOL_KEYS.items():
        for item, here in config.items(key):
            tool = Node.of({"tool": item} if isinstance(item, str) else item, here)
            names = tools_in(tool.required("tool"))
            pattern = tool.text("command_pattern")
            if tool.unread():
                raise Unsupported("It describes a call by more than a tool's name and its command.")
            arguments = {"command": f"/{pattern}/i"} if pattern else {}
            calls = [call_of(name, arguments=arguments) for name in names]
            if len(calls) == 1:
                yield is_called(calls[0], called=called)
            else:  # However many names an entry has, it is one check with one share of the weight.
                any_is_called = any_of([is_called(call) for call in calls])
                yield any_is_called if called else NotCheck(checks=(any_is_called,))


def _read_code(draft: Draft, config: Node, weight: float, turn: int | None) -> None:
    if config.text("language") not in ("", "python"):
        raise Unsupported(RUNS_CODE)
    expressions = config.texts("assertions")
    for expression in expressions:
        with draft.translating("code"):
            draft.check(*expression_checks(expression), weight=weight / len(expressions), turn=turn)
