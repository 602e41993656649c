"""Proposes one small edit to the body of a skill, or to its references."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from skillbench.commands.optimize.copying import copies
from skillbench.commands.optimize.loop import Candidate, Round
from skillbench.core.errors import InputError
from skillbench.core.invocation import inline_commands
from skillbench.core.results import Results
from skillbench.core.skill import PROJECT, Skill
from skillbench.loading.editing.skill_text import diff, split_frontmatter
from skillbench.scorers.structured import (
    THINKING_TOKENS,
    Question,
    ReplySchema,
    one_of,
)
from skillbench.workspace.history import reviews_of
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.layout import result_folders
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request

MAX_EDITS = 3
MAX_CHARACTERS = 1_500  # llama.cpp refuses a schema with a longer maxLength than about 2,000.
MAX_FAILURES_SHOWN = 6
MAX_REFERENCE_CHARACTERS = 200_000
MAX_REJECTED_SHOWN = 10


class _Edit(ReplySchema):
    file: str = "SKILL.md"
    find: str
    replace: str


class _Proposal(ReplySchema):
    hypothesis: str
    edits: list[_Edit]


@dataclass(frozen=True)
class BodyProposer:
    """Has a model edit the body, after showing it the worst answers and a reviewer's notes."""

    client: ModelClient
    tests: Sequence[str]
    """Every prompt and assertion, none of which an edit may copy."""
    notes: Mapping[str, Sequence[str]]
    """What a reviewer wrote on each case."""

    async def __call__(
        self, skill: Skill, seen: Results, rejected: Sequence[Round], number: int
    ) -> list[Candidate]:
        files = _editable(skill)
        prompt = render(
            "propose_edit",
            files=files,
            failures=list(_failures(seen))[:MAX_FAILURES_SHOWN],
            notes=[note for case in seen.cases for note in self.notes.get(case.eval_name, ())],
            rejected=[each for each in rejected if each.change][-MAX_REJECTED_SHOWN:],
            limit=MAX_CHARACTERS,
            most_edits=MAX_EDITS,
        )
        schema = _Proposal.json_schema(
            file=one_of(files), replace={"maxLength": MAX_CHARACTERS}, edits={"maxItems": MAX_EDITS}
        )
        request = Request.of(prompt, json_schema=schema, max_tokens=2 * THINKING_TOKENS, urgent=True)
        proposal = await Question(request, _Proposal.model_validate_json, f"round {number}").ask(self.client)
        return [self._candidate(skill, proposal)] if proposal.edits else []

    def _candidate(self, skill: Skill, proposal: _Proposal) -> Candidate:
        """Apply the edits. If several objections hold, the last is the one that is reported."""
        files = _editable(skill)
        objection = None
        for edit in proposal.edits:
            if edit.file not in files or (edit.find and files[edit.file].count(edit.find) != 1):
                objection = "misplaced"
            else:
                files[edit.file] = _applied(edit, files[edit.file])
        size = sum(len(edit.replace) for edit in proposal.edits)
        if len(proposal.edits) > MAX_EDITS or size > MAX_CHARACTERS:
            objection = "too_large"

        head, _ = split_frontmatter(skill.text)
        body = files.pop("SKILL.md")
        edited = replace(skill, text=head + body, references={**skill.references, **files})
        if split_frontmatter(edited.text)[0] != head or not body.strip():
            objection = "misplaced"
        if copies("\n".join(edited.texts.values()), "\n".join(skill.texts.values()), self.tests):
            objection = "copied"
        edits = [edit.model_dump() for edit in proposal.edits]
        return Candidate(edited, proposal.hypothesis, diff(skill, edited) or str(edits), edits, objection)


def _applied(edit: _Edit, text: str) -> str:
    new = edit.replace.replace("\r", "")
    return text.replace(edit.find, new, 1) if edit.find else f"{text.rstrip()}\n\n{new.strip()}\n"


def _editable(skill: Skill) -> dict[str, str]:
    """Return the body, and as many of the skill's own references as the proposer can be shown."""
    files = {"SKILL.md": split_frontmatter(skill.text)[1]}
    # The output of inline commands was recorded with these references, so they must not change.
    if inline_commands(skill.text):
        return files
    room = MAX_REFERENCE_CHARACTERS
    for name, text in skill.references.items():
        # A file elsewhere in the project may serve other skills too.
        if not name.startswith(f"{PROJECT}/") and len(text) <= room:
            files[name] = text
            room -= len(text)
    return files


def review_notes(workspace: Workspace, prompts: Mapping[str, str]) -> dict[str, list[str]]:
    """Return a reviewer's notes on the given cases, from the latest iteration that has any."""
    for iteration in reversed(workspace.numbered().values()):
        notes: dict[str, list[str]] = {}
        with suppress(InputError):  # It was stopped before it wrote anything.
            for folder in result_folders(iteration):
                for case, reviews in reviews_of(folder, prompts).items():
                    texts = [review.feedback for review in reviews if review.feedback]
                    notes.setdefault(case, []).extend(texts)
        if any(notes.values()):
            return notes
    return {}


def _failures(seen: Results) -> Iterator[dict[str, object]]:
    """Yield the worst answer to each case that fell short, beginning with the weakest case."""
    prompts = seen.prompts
    scores = seen.scores(seen.subject)
    for case in sorted(scores, key=lambda case: sum(scores[case])):
        scored = [trial for trial in seen.of(seen.subject, case) if trial.pass_rate is not None]
        worst = min(scored, key=lambda trial: trial.pass_rate or 0)
        if failed := [grade for grade in worst.grades if not grade.passed]:
            yield {"prompt": prompts[case], "answer": worst.answer or "", "failed": failed}
