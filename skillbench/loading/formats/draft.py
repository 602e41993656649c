"""Builds a case from another tool's file, and keeps account of all that could not be carried over."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from skillbench.core.assertion import Assertion
from skillbench.core.case import Case, Query
from skillbench.core.check import Check
from skillbench.core.errors import InputError, Problem
from skillbench.core.mocks import NO_MOCKS, Mocks
from skillbench.loading import limits
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import CaseEntry, CopiedFile, EvalFormat, Source
from skillbench.loading.formats.node import BARE_PATH, Node, eval_yaml_files
from skillbench.loading.formats.opening import telling_tags
from skillbench.loading.formats.staging import Unsupported
from skillbench.loading.reading import once

ANY_SKILL = ""
NOTHING_TO_GRADE = "None of its checks can be run here. Add one that can (see docs/formats.md)."


@dataclass
class Draft:
    """A case while it is being translated."""

    findings: Findings
    id: str = ""
    name: str = ""
    prompt: str = ""
    turns: list[str] = field(default_factory=list)
    user: str | Literal[False] | None = None
    setup: list[str] = field(default_factory=list)
    files: list[object] = field(default_factory=list)
    mocks: Mocks = NO_MOCKS
    skills: list[str] = field(default_factory=list)
    """The skills that the case says it is for."""
    triggers: dict[str, bool] = field(default_factory=dict)
    """Whether the prompt should open a skill, by the skill's name, or under `ANY_SKILL`."""
    tags: list[str] = field(default_factory=list)
    expected_output: str = ""
    skip: str | None = None
    assertions: list[Assertion] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    def check(self, *checks: Check, weight: float = 1, turn: int | None = None) -> None:
        """Add an assertion that passes if all of the checks do."""
        text = "; ".join(check.describe() for check in checks)
        self._add(Assertion(id="", text=text, checks=checks, weight=weight, turn=turn))

    def criterion(self, text: str, *, weight: float = 1, turn: int | None = None) -> None:
        """Add an assertion that a model grades."""
        if BARE_PATH.fullmatch(text.strip()):
            self.leave_out("rubric", f"It is only the path {text.strip()}. Write the rubric out.")
        else:
            self._add(Assertion(id="", text=text.strip(), weight=weight, turn=turn))

    def _add(self, assertion: Assertion) -> None:
        if not assertion.weight:
            raise Unsupported("It has no weight in the score.")
        if assertion.turn and assertion.turn > len(self.turns) + 1:
            raise Unsupported("It is about a turn that the case does not script.")
        turn = assertion.turn if self.turns or self.user else None
        update = {"id": str(len(self.assertions) + 1), "place": self.findings.place, "turn": turn}
        self.assertions.append(assertion.model_copy(update=update))

    @contextmanager
    def translating(self, kind: str, *nodes: Node) -> Iterator[None]:
        """Translate one check. If any of it is not understood, all of it is left out, and named."""
        assertions = list(self.assertions)
        triggers = dict(self.triggers)
        try:
            yield
            # A key that we do not know may change what the check means.
            if unread := [key for node in nodes for key in node.unread("name", "description")]:
                raise Unsupported(f"It has {_quoted(unread)}, which skillbench does not read.")
        except (Unsupported, InputError) as error:
            self.assertions = assertions
            self.triggers = triggers
            self.leave_out(kind, _reason(error))

    def leave_out(self, kind: str, reason: str = "skillbench has no such check.") -> None:
        """Name a check that is not run."""
        self.unchecked.append(kind)
        self.findings.warn(f"The check `{kind}` is left out of the score.", reason)

    def leave_out_unread(self, node: Node, *harmless: str) -> None:
        """Name the checks that remain in an object in which each key is a check."""
        for key in node.unread(*harmless):
            self.leave_out(key)

    def ignore_unread(self, node: Node, *harmless: str) -> None:
        """Name the settings that remain in an object."""
        for key in node.unread(*harmless):
            self.findings.warn(f"`{key}` is not read.", "See docs/formats.md for what is.")

    @contextmanager
    def staging(self) -> Iterator[None]:
        """Translate a part of the case's world. If that cannot be done, the case is skipped."""
        try:
            yield
        except (Unsupported, InputError) as error:
            self.skip = self.skip or _reason(error)

    def refuse(self, node: Node, *keys: str) -> None:
        """Skip the case if it has one of these keys, which change what the model would see."""
        if present := [key for key in keys if node.get(key)]:
            reason = f"It depends on {_quoted(present)}, which skillbench cannot provide. Write it without."
            self.skip = self.skip or reason

    def copy(self, base: Source, name: str, destination: str) -> None:
        """Give both arms a file or a folder, at a path in the trial's folder."""
        with self.staging():
            if ".mocks" in Path(destination).parts:
                raise Unsupported(
                    f"{destination} is for mock commands that are not set up. See docs/mocks.md."
                )
            path = base.follow(name).path
            if not path.exists():
                raise Unsupported(f"Its input {name} is missing. Add it, or mend the path.")
            self.files.append(CopiedFile(path, destination))

    def expect_skill(self, name: str, *, opened: bool) -> None:
        """Record that the prompt should, or should not, open a skill. That makes it a trigger query."""
        self.triggers[name.rpartition(":")[2]] = opened

    def entry(self) -> CaseEntry:
        """Return the finished case."""
        if not self.prompt.strip():  # waza's own template has such a task, to test an empty input.
            self.skip = self.skip or "It has no prompt. Add one."
        if len(self.assertions) > limits.ASSERTIONS or len(self.turns) > limits.TURNS:
            limit = f"{limits.ASSERTIONS} assertions or {limits.TURNS} turns"
            self.findings.error(f"The case is over the limit of {limit}.", "Split it.")
        if BARE_PATH.fullmatch(self.prompt.strip()) and not self.files and not self.setup:
            self.skip = self.skip or f"Its prompt is only the path {self.prompt.strip()}. Write the task out."
        # What is left beside a check that the skill was opened may be passed by any answer at all.
        only_routes = bool(self.triggers) and all(
            each.checks and each.is_guard(()) for each in self.assertions
        )
        case = Case(
            id=self.id,
            slug=self.name,
            prompt=self.prompt.strip(),
            assertions=() if only_routes else tuple(self.assertions),
            expected_output=self.expected_output,
            turns=tuple(self.turns),
            user=self.user,
            setup=tuple(self.setup),
            mocks=self.mocks,
            unchecked=tuple(dict.fromkeys(self.unchecked)),
            skip=self.skip or (NOTHING_TO_GRADE if self.unchecked and not self.assertions else None),
        )
        tags = telling_tags(self.tags)
        labels = (*tags, "routing") if only_routes else tuple(tags)
        skills = tuple(self.skills)
        return CaseEntry(
            case, self.findings, self.files, self._should_trigger(), skills=skills, labels=labels
        )

    def _should_trigger(self) -> bool | None:
        """Return what is expected of the skills that the case is for, whatever is expected of others."""
        own = (ANY_SKILL, *self.skills) if self.skills else tuple(self.triggers)
        expected = [opened for name, opened in self.triggers.items() if name in own]
        return any(expected) if expected else None

    def query(self, skill: str) -> Query | None:
        """Return what the case expects of a skill's description, if it expects anything."""
        opened = self.triggers.get(skill) if skill else self._should_trigger()
        if opened is None and (skill in self.skills or not self.skills):
            opened = self.triggers.get(ANY_SKILL)
        return None if opened is None or not self.prompt.strip() else Query(self.prompt.strip(), opened)


class TranslatedFormat(EvalFormat):
    """The format of another tool. A subclass fills in a `Draft` for each case."""

    @abstractmethod
    def drafts(self, source: Source, findings: Findings) -> Iterable[Draft]:
        """Translate the cases."""

    def cases(self, source: Source, findings: Findings) -> Iterator[CaseEntry]:
        for number, draft in enumerate(self.drafts(source, findings), 1):
            if number > limits.CASES:
                raise InputError(
                    Problem(f"The suite is over the limit of {limits.CASES:,} cases.", "Split it.")
                )
            with draft.findings.collecting():
                yield draft.entry()

    def queries(self, source: Source, findings: Findings, skill: str = "") -> list[Query]:
        def translate() -> tuple[list[Draft], list[Problem]]:
            own = Findings(source.path)
            return list(self.drafts(source, own)), own.errors

        drafts, errors = once(("drafts", source.path), translate)
        findings.errors.extend(errors)  # The warnings are about grading, and are given with the cases.
        return [query for draft in drafts if (query := draft.query(skill))]


def files_matching(base: Source, pattern: str, findings: Findings) -> list[Source]:
    """Return the files that a glob names, from the folder of a suite."""
    folder = base.path if base.path.is_dir() else base.path.parent
    glob = pattern.replace("\\", "/")
    paths = sorted(folder.glob(glob)) if Path(glob).parts and not Path(glob).is_absolute() else []
    if not paths:
        findings.error(f"No file matches {pattern}.", "Add it, or mend the path.")
    return [base.follow(path.relative_to(folder).as_posix()) for path in paths if path.is_file()]


def _reason(error: Unsupported | InputError) -> str:
    if isinstance(error, InputError):
        problem = error.problems[0]
        file = f"{problem.file.name}: " if problem.file and not problem.place else ""
        return f"{file}{problem.message} {problem.mend}"
    return str(error)


def _quoted(keys: Sequence[str]) -> str:
    return ", ".join(f"`{key}`" for key in keys)


class EvalYamlFormat(TranslatedFormat):
    """A format whose suite is called eval.yaml. Several tools use that name, so only the content tells."""

    def find(self, folder: Path) -> list[Path]:
        return [path for path in eval_yaml_files(folder) if self.recognises(Source.shared(path))]
