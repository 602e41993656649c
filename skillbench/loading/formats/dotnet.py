"""The format of dotnet's skill validator, which came before Vally: an `eval.yaml` of scenarios."""

import glob
import re
from collections.abc import Iterator

from skillbench.core.check import Check
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import Source
from skillbench.loading.formats.builders import (
    NO_SUCH_CHECK,
    Need,
    call_of,
    file_exists,
    file_holds,
    is_called,
    patterns,
    phrases,
)
from skillbench.loading.formats.draft import ANY_SKILL, Draft, EvalYamlFormat
from skillbench.loading.formats.node import Node, has_line
from skillbench.loading.formats.staging import Unsupported
from skillbench.loading.project import SECRET, local_path, project_root
from skillbench.scorers.checks.logic import NotCheck
from skillbench.scorers.checks.shape import CharactersCheck

NEGATIVE_NAME = re.compile("not (trigger|activate|invoke)|negative trigger|anti-?trigger", re.IGNORECASE)
"""Words in the name of a scenario which say that the skill should stay closed."""


class DotnetFormat(EvalYamlFormat):
    """An `eval.yaml` with `scenarios`."""

    def recognises(self, source: Source) -> bool:
        is_promptfoo = has_line(source.path, "providers:|prompts:")
        return has_line(source.path, "scenarios:") and has_line(source.path, ".*prompt:") and not is_promptfoo

    def drafts(self, source: Source, findings: Findings) -> Iterator[Draft]:
        for scenario in Node.from_file(source, findings).children("scenarios"):
            with scenario.findings.collecting():
                yield _draft(scenario, source)


def _draft(scenario: Node, source: Source) -> Draft:
    draft = Draft(scenario.findings, name=scenario.text("name"), prompt=scenario.required("prompt"))
    _read_setup(draft, scenario.child("setup"), source)
    # False only excuses a skill that stays closed. The scenario is still graded, and is no negative query.
    if scenario.flag("expect_activation", default=not NEGATIVE_NAME.search(draft.name)):
        draft.expect_skill(ANY_SKILL, opened=True)
    for assertion in scenario.children("assertions"):
        with draft.translating(assertion.text("type"), assertion):
            draft.check(_check(assertion))
    for key, called in (("expect_tools", True), ("reject_tools", False)):
        for tool in scenario.texts(key):
            with draft.translating(key):
                draft.check(is_called(call_of(tool), called=called))
    for criterion in scenario.texts("rubric"):
        draft.criterion(criterion)
    draft.leave_out_unread(scenario, "description", "timeout", "tags")
    return draft


def _read_setup(draft: Draft, setup: Node, source: Source) -> None:
    if setup.flag("copy_test_files"):
        for path in sorted(source.path.parent.iterdir()):
            if not path.name.startswith("eval.") and not SECRET.fullmatch(path.name):
                draft.copy(source, path.name, path.name)
    for file in setup.children("files"):
        if name := file.text("source"):
            draft.copy(_base_of(name, source), name, file.required("path"))
        else:
            draft.files.append({"path": file.required("path"), "content": file.text("content")})
    draft.setup += setup.texts("commands")
    draft.refuse(setup, *setup.unread())


def _base_of(name: str, source: Source) -> Source:
    """Return the folder that a path starts from. It has been the suite's, and before that the skill's."""
    folder = source.path.parent
    root = project_root(folder)
    skills = root.glob(f"plugins/*/skills/{glob.escape(folder.name)}")
    bases = (base for base in (folder, folder.parent, *skills) if (base / local_path(name)).exists())
    return Source(next(bases, folder))


def _check(assertion: Node) -> Check:
    kind = assertion.text("type")
    need: Need = "none" if "_not_" in kind else "all"
    match kind.replace("_not_", "_"):
        case "output_contains":
            return phrases([assertion.required("value")], need, ignore_case=True)
        case "output_matches":
            return patterns([assertion.required("pattern")], need, ignore_case=True)
        case "file_exists":
            return file_exists(assertion.required("path"), present=need == "all")
        case "file_contains":
            check = file_holds(assertion.required("path"), phrases([assertion.required("value")]))
            return check if need == "all" else NotCheck(checks=(check,))
        case "exit_success":
            # Despite its name, it asks only for some output.
            return CharactersCheck(min=1)
    raise Unsupported(NO_SUCH_CHECK)
