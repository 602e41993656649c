"""waza's format: an `eval.yaml` that lists files of tasks, with graders in either."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skillbench.core.case import Query
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import Source
from skillbench.loading.formats.draft import Draft, EvalYamlFormat, files_matching
from skillbench.loading.formats.node import Node, has_line, read_text
from skillbench.loading.formats.queries import queries_in
from skillbench.loading.formats.tables import read_table
from skillbench.loading.formats.waza_graders import read_expected, read_grader
from skillbench.loading.formats.waza_mocks import read_mocks

TEMPLATE = re.compile(r"\{\{\s*(\.Vars\.|fixture:)([^{}\s]+)\s*\}\}")
HARMLESS = ("description", "timeout_seconds", "first_event_timeout_seconds", "golden")


class WazaFormat(EvalYamlFormat):
    """An `eval.yaml` whose `tasks` are globs, or whose `tasks_from` is a table."""

    def recognises(self, source: Source) -> bool:
        has_tasks = has_line(source.path, "tasks:|tasks_from:")
        return has_tasks and has_line(source.path, "skill:|metrics:|config:|graders:")

    def drafts(self, source: Source, findings: Findings) -> Iterator[Draft]:
        suite = Node.from_file(source, findings)
        for task in _tasks(suite, source):
            with task.findings.collecting():
                if task.flag("enabled", default=True):
                    yield _draft(task, suite, source)

    def queries(self, source: Source, findings: Findings, skill: str = "") -> list[Query]:
        queries = super().queries(source, findings, skill)
        if (source.path.parent / "trigger_tests.yaml").is_file():
            tests = source.follow("trigger_tests.yaml")
            queries += queries_in(tests.document, tests.path, replace(findings, file=tests.path), skill)
        return queries


def _tasks(suite: Node, source: Source) -> Iterator[Node]:
    if table := suite.text("tasks_from"):
        yield from _rows(suite, source.follow(table))
        return
    for item, here in suite.items("tasks"):
        if not isinstance(item, str):
            yield Node.of(item, here)
            continue
        for file in files_matching(source, item, here):
            with here.collecting():
                yield Node.of(file.document, suite.findings.at(file.path.name))


def _rows(suite: Node, table: Source) -> Iterator[Node]:
    rows = read_table(table.path)
    first, last = suite.texts("range") if len(suite.texts("range")) == 2 else ("1", str(len(rows)))
    bounds = Node.of({"first": first, "last": last}, suite.findings.at("range"))
    for line, cells in rows[max(int(bounds.number("first")) - 1, 0) : int(bounds.number("last"))]:
        row = dict(cells)
        task = {
            "id": row.get("id"),
            "name": row.get("name"),
            "inputs": {"prompt": row.get("prompt")},
            "_row": row,
        }
        yield Node.of(task, suite.findings.at(f"{table.path.name}, line {line}"))


def _draft(task: Node, suite: Node, source: Source) -> Draft:
    draft = Draft(task.findings, id=task.text("id"), name=task.text("name"), skills=suite.texts("skill"))
    draft.tags = task.texts("tags")
    _read_inputs(draft, task, suite, source)
    with draft.staging():
        draft.mocks = read_mocks(suite).overridden_by(read_mocks(task))
    draft.refuse(suite.child("hooks"), "before_run", "before_task")
    draft.refuse(suite.child("config"), "mcp_servers", "instruction_files")
    draft.refuse(task, "instruction_files")

    if isinstance(task.get("expected"), str):
        draft.leave_out("expected", "waza takes no prose there. Write a `prompt` grader.")
    else:
        read_expected(draft, task.child("expected"))
    # A name in a task's list refers to a grader of the suite, and those apply to every task anyway.
    own = [Node.of(item, here) for item, here in task.items("graders") if not isinstance(item, str)]
    for grader in (*suite.children("graders"), *own, *task.children("validators")):
        read_grader(draft, grader)
    for checkpoint in task.children("checkpoints"):
        for grader in checkpoint.children("graders"):
            read_grader(draft, grader, turn=int(checkpoint.number("after_turn")) or None)
    draft.ignore_unread(task, *HARMLESS)
    return draft


def _read_inputs(draft: Draft, task: Node, suite: Node, source: Source) -> None:
    inputs = task.child("inputs")
    fixtures = task.text("context_dir") or "fixtures"
    variables = Node.of(suite.child("inputs").data | task.child("_row").data, task.findings)

    def fill(placeholder: re.Match[str]) -> str:
        if placeholder[1] == "fixture:":
            return read_text(source.follow(f"{fixtures}/{placeholder[2]}"))
        return variables.required(placeholder[2])

    with draft.staging():
        prompt = inputs.text("prompt") or task.text("prompt")
        if name := inputs.text("prompt_file"):
            beside_task = (source.path.parent / "tasks" / name).is_file()
            prompt = read_text(source.follow(f"tasks/{name}" if beside_task else name))
        draft.prompt = TEMPLATE.sub(fill, prompt)
    draft.turns = inputs.texts("follow_up_prompts")
    draft.user = inputs.child("responder").text("instructions") or None
    if fixture := inputs.child("context").text("fixture"):
        name = fixture if (source.path.parent / fixture).exists() else f"{fixtures}/{fixture}"
        draft.copy(source, name, "." if (source.path.parent / name).is_dir() else Path(name).name)
    for item, here in inputs.items("files"):
        file = Node.of({"path": item} if isinstance(item, str) else item, here)
        path = file.required("path")
        if "content" in file:
            draft.files.append({"path": path, "content": file.text("content")})
        else:
            draft.copy(source, f"{fixtures}/{path}", path)
    draft.refuse(inputs, *inputs.unread())
