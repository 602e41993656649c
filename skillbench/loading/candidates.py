"""What can be told of a file or a folder that looks like evals, before it is read for any skill."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.loading.documents import SUFFIXES
from skillbench.loading.findings import Findings
from skillbench.loading.formats import FORMATS, format_of, read_cases
from skillbench.loading.formats.base import SKILL_KEYS, CaseEntry, Source, skills_named_in
from skillbench.loading.formats.dialects import KIND_KEYS, OWN_KEYS, case_lists, is_single_case, lists_cases
from skillbench.loading.formats.draft import TranslatedFormat
from skillbench.loading.formats.node import read_text
from skillbench.loading.formats.queries import TRIGGER_FILE, queries_in
from skillbench.loading.formats.unknown_keys import NOTES
from skillbench.loading.project import EVALS_FILE
from skillbench.loading.routing import why_not_graded

USUAL_NAME = re.compile(r"(evals?|cases)\.\w+")
TEMPLATE = re.compile(r"^_?template\.|\.(template|example|sample)\.", re.IGNORECASE)
EXPECTATION = re.compile(r"expect|assert|rubric")
PATH_OF_SKILL = re.compile(r"([\w.-]+)/SKILL\.md|\bskills/([\w.-]+)/?[\"']?$", re.MULTILINE)


@dataclass(frozen=True)
class Candidate:
    """A file or a folder that looks like evals."""

    path: Path
    homes: tuple[Path, ...] = ()
    """The folders for which this is the usual place of some format, as `x` is for `x/evals/evals.json`."""

    @property
    def is_suite(self) -> bool:
        """Whether it can be taken for a skill's suite, rather than only be reported."""
        if self.holds_only_queries or TEMPLATE.search(self.path.name):
            return False
        if self.homes or self.is_translated:
            return True
        if self._has_faults and not self._is_recognised:
            return False  # It is more likely for its author's own program than a faulty suite.
        # The input of a case, or the data of a program, may well have a `task` or a `query`.
        return self.is_graded or (_lists_prompts(self._document) and not self.leaves_checks_out)

    @property
    def is_graded(self) -> bool:
        """Whether any of its cases has an assertion that can be run."""
        return any(entry.case.assertions for entry in self._cases)

    @property
    def has_checks(self) -> bool:
        """Whether it says what is expected of any answer, in a form that is read or not."""
        return any(entry.case.assertions or entry.case.unchecked for entry in self._entries)

    @property
    def leaves_checks_out(self) -> bool:
        """Whether any of its cases has a check that cannot be run."""
        return any(entry.case.unchecked for entry in self._cases)

    @cached_property
    def is_translated(self) -> bool:
        """Whether it is in the format of another tool."""
        with suppress(InputError, OSError):
            return isinstance(format_of(self._source), TranslatedFormat)
        return False

    def includes(self, folder: Path) -> bool:
        """Return whether its cases include those in a folder below it, which then only groups them."""
        group = f"{folder.relative_to(self.path).as_posix()}/" if folder.is_relative_to(self.path) else None
        return group is not None and any(str(entry.case.id).startswith(group) for entry in self._entries)

    @property
    def is_empty(self) -> bool:
        """Whether it is sound and has no cases, as a runner's settings are."""
        return not self._entries and not self._has_faults

    @property
    def is_one_case(self) -> bool:
        return is_single_case(self._document)

    @property
    def lists_cases(self) -> bool:
        """Whether it has a list of prompts, under any key."""
        return any(map(lists_cases, _values(self._document)))

    @property
    def has_usual_name(self) -> bool:
        return bool(self.homes or USUAL_NAME.fullmatch(self.path.name))

    @property
    def looks_like_evals(self) -> bool:
        """Whether it has the name of evals, or prompts in any form, as the suite of an unknown tool would."""
        if self.is_translated or EVALS_FILE.fullmatch(self.path.name):
            return True
        document = self._document
        has_prompt = isinstance(document, dict) and any(str(key).endswith("_prompt") for key in document)
        has_cases = self.lists_cases or _says_what_is_expected(document)
        return self.path.is_file() and (bool(self._entries) or has_prompt or has_cases or self._is_malformed)

    @cached_property
    def holds_only_queries(self) -> bool:
        """Whether it only tests which skill is opened. A file called `queries` may well hold graded cases."""
        if self.path.is_file() and TRIGGER_FILE.search(self.path.stem):
            return "trigger" in self.path.stem.lower() or not self.is_graded
        if self._has_faults or self.is_graded:
            return False
        if self._entries:
            return all(entry.should_trigger is not None for entry in self._cases)
        return bool(queries_in(self._document, self.path, Findings()))

    @cached_property
    def skills(self) -> set[str]:
        """The names of the skills that it, or any of its cases, says it is for."""
        names = {name for entry in self._cases or self._entries for name in entry.skills}
        return names or set(skills_named_in(self._document))

    @property
    def linked_skills(self) -> set[str]:
        """The folders of the skills whose paths it holds."""
        with suppress(InputError, OSError):
            return {"".join(names) for names in PATH_OF_SKILL.findall(read_text(self._source))}
        return set()

    @property
    def is_shared(self) -> bool:
        """Whether its cases are for different skills."""
        return len(self.skills) > 1

    @property
    def _is_malformed(self) -> bool:
        """Whether it is a file in a folder of evals that cannot be parsed, and so may hold anything."""
        is_data = self.path.suffix in SUFFIXES and self.path.parent.name in ("evals", "eval")
        return is_data and self._document is None and self._has_faults

    @property
    def _is_recognised(self) -> bool:
        with suppress(InputError, OSError):
            return any(each.recognises(self._source) for each in FORMATS)
        return False

    @cached_property
    def _source(self) -> Source:
        return Source.shared(self.path)

    @cached_property
    def _document(self) -> object:
        with suppress(InputError, OSError):
            return self._source.document
        return None

    @property
    def _entries(self) -> list[CaseEntry]:
        return self._reading[0]

    @cached_property
    def _cases(self) -> list[CaseEntry]:
        """The entries that a run would answer."""
        return [entry for entry in self._entries if not why_not_graded(entry)]

    @property
    def _has_faults(self) -> bool:
        return bool(self._reading[1].errors)

    @cached_property
    def _reading(self) -> tuple[list[CaseEntry], Findings]:
        """Its cases and its faults. The faults are reported only if it is read for a skill."""
        findings = Findings(self.path)
        with findings.collecting():
            return read_cases(self._source, findings), findings
        return [], findings


def _values(document: object) -> list[object]:
    return list(document.values()) if isinstance(document, dict) else [document]


def _says_what_is_expected(document: object) -> bool:
    """Return whether a document is a case with no prompt that we know, or has a list of such cases."""
    lists = (each for each in _values(document) if isinstance(each, list))
    cases = (case for each in ([document], *lists) for case in each if isinstance(case, dict))
    return any("id" in case and any(EXPECTATION.match(str(key)) for key in case) for case in cases)


def _lists_prompts(document: object) -> bool:
    """Return whether a document lists prompts, with no key that may say what a program does with them."""
    lists = (each for each in case_lists(document).values() if isinstance(each, list))
    cases = [case for each in lists for case in each if isinstance(case, dict)]
    others = {str(key) for case in cases for key in case} - OWN_KEYS - {*SKILL_KEYS, *KIND_KEYS}
    return any("prompt" in case for case in cases) and all(map(NOTES.fullmatch, others))
