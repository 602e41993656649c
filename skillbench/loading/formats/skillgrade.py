"""skillgrade's format: an `eval.yaml` of tasks, each with an instruction, files and weighted graders."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import Source
from skillbench.loading.formats.builders import RUNS_CODE
from skillbench.loading.formats.draft import Draft, EvalYamlFormat
from skillbench.loading.formats.node import Node, has_line, read_text
from skillbench.loading.formats.staging import Unsupported
from skillbench.loading.project import local_path

FILE_NAME = re.compile(r"\S+\.[A-Za-z]{1,8}|[\w.-]+/\S+(?: \S+\.(?:md|txt))?")
MAX_NAME_BYTES = 255
RUN_SETTINGS = ("agent", "provider", "trials", "timeout", "threshold", "grader_model", "solution")


class SkillgradeFormat(EvalYamlFormat):
    """An `eval.yaml` whose `tasks` have an `instruction`."""

    def recognises(self, source: Source) -> bool:
        keys = ("tasks:", r"[ -]+instruction:", r"[ -]+graders:")
        return all(has_line(source.path, key) for key in keys)

    def drafts(self, source: Source, findings: Findings) -> Iterator[Draft]:
        for task in Node.from_file(source, findings).children("tasks"):
            with task.findings.collecting():
                yield _draft(task, source)


def _draft(task: Node, source: Source) -> Draft:
    draft = Draft(task.findings, name=task.text("name"))
    instruction = task.required("instruction")
    with draft.staging():
        draft.prompt = _text(instruction, source)
    for item, here in task.items("workspace"):
        file = Node.of({"src": item} if isinstance(item, str) else item, here)
        name = file.required("src")
        draft.copy(source, name, file.text("dest") or PurePosixPath(name).name)
    draft.refuse(task, "docker")
    for grader in task.children("graders"):
        kind = grader.text("type")
        with draft.translating(kind, grader):
            if kind != "llm_rubric":
                raise Unsupported(RUNS_CODE)
            grader.allow("model")
            draft.criterion(_text(grader.required("rubric"), source), weight=grader.number("weight", 1))
    draft.ignore_unread(task, *RUN_SETTINGS)
    return draft


def _text(value: str, source: Source) -> str:
    """Return a text, or the content of the file that it names. Raise `Unsupported` if that is missing."""
    name = value.strip()
    if "\n" in name or len(name.encode()) > MAX_NAME_BYTES:
        return value
    if (source.path.parent / local_path(name)).is_file():
        return read_text(source.follow(name))
    if FILE_NAME.fullmatch(name):
        raise Unsupported(f"Its file {name} is missing. Add it, or mend the path.")
    return value
