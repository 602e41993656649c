"""Loads the input files of cases, and keeps out those that would spoil the experiment."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from skillbench.core.assertion import Reference
from skillbench.core.case import Case, InputFile
from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import Skill
from skillbench.loading import limits
from skillbench.loading.attachments import input_file
from skillbench.loading.documents import as_text, read_bytes
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import CaseEntry, CopiedFile
from skillbench.loading.formats.fields import InlineFileForm
from skillbench.loading.formats.unknown_keys import NOTES
from skillbench.loading.input_names import visible_names
from skillbench.loading.input_paths import InputPaths
from skillbench.loading.project import (
    DATA,
    PROSE,
    portable_name,
    real,
)

FILE_NOTES = ("description", "purpose", "role", "kind")
MAY_HOLD_ANSWERS = re.compile(r"expected|answer|golden|solution|rubric|ground.?truth", re.IGNORECASE)
DESCRIPTION = re.compile(r"\.\w+,? [^.\s]|^<.*>$|^\w+: ")
NOT_A_PATH = re.compile(r"://|\s\S+\s\S+\s")
COMMON_NAME = re.compile(r"readme\.md|package\.json|requirements\.txt|__init__\.py", re.IGNORECASE)


@dataclass
class InputFiles:
    """Reads the input files of one suite."""

    skill: Skill
    evals: Path
    """The file or folder that the suite is read from."""
    _loaded: dict[Path, bytes] = field(default_factory=dict)
    _loaded_bytes: int = 0

    def attach(self, entry: CaseEntry) -> Case:
        """Return a case with the files that both arms get, and the names of those that are withheld."""
        if entry.files or not (named := self._paths.named_in(entry.case)):
            return self._with_files(entry)
        # The author listed none of these, so one that cannot be sent is no fault of the suite.
        attempt = replace(entry.findings, errors=[])
        case = self._with_files(replace(entry, files=named, findings=attempt))
        answers = (file.path for file in case.files if MAY_HOLD_ANSWERS.search(PurePosixPath(file.path).name))
        faults = [
            *(error.message for error in attempt.errors),
            *(f"{each} may hold answers." for each in answers),
        ]
        if not faults:
            mend = "To choose them yourself, list them in `files`."
            entry.findings.warn("Both arms get the fixtures that the prompt names.", mend)
            return case
        reason = f"Its prompt names a file that cannot be sent. {faults[0]} List its inputs in `files`."
        return replace(self._with_files(entry), skip=reason)

    @cached_property
    def _paths(self) -> InputPaths:
        return InputPaths(self.skill, self.evals)

    def _with_files(self, entry: CaseEntry) -> Case:
        case = entry.case
        files: dict[str, InputFile] = {}
        withheld: list[str] = []
        copies: dict[str, InputFile] = {}
        forms = []
        for index, item in enumerate(entry.files):
            here = entry.findings.at("files", index)
            with here.collecting():
                if isinstance(item, CopiedFile):
                    try:
                        copies |= {file.path: file for file in self._copy(item, withheld, here)}
                    except InputError as error:  # The other tool can run it, so the suite is not at fault.
                        case = replace(case, skip=case.skip or str(error))
                elif form := InlineFileForm.read(item, here):
                    forms.append((form, here))
        places = self._places(form for form, _ in forms)
        if described := next((form.path for form, _ in forms if _is_description(form, places)), None):
            reason = (
                f"Its `files` describe a file and do not give it: {described!r:.80}. List its path instead."
            )
            return replace(case, skip=case.skip or reason)
        names = visible_names(places, case.prompt) | self._paths.names_in_other_skills(places)
        for form, here in forms:
            with here.collecting():
                for file in self._load(form, names, case.prompt, withheld, here):
                    if files.setdefault(file.path, file) != file:
                        here.error(f"Two different files would both be called {file.path}.", "Rename one.")
                    should_be_text = PurePosixPath(file.path).suffix.lower() in PROSE | DATA
                    if should_be_text and file.text is None and not case.tools:
                        mend = "Save it as UTF-8, or set `tools: true` if the encoding is the point."
                        here.error(f"The encoding of {file.path} is not UTF-8.", mend)
        files = copies | files
        with entry.findings.collecting():
            for name, path in self._paths.assets.items():
                # Listed or not, an asset that the task is about must not reach the skill's arm alone.
                if _mentions(case.prompt, name) and not any(each.endswith(name) for each in files):
                    files[name] = input_file(name, self._bytes(path))
        references = (*case.references, *self._references(entry))
        return replace(case, files=tuple(files.values()), withheld=tuple(withheld), references=references)

    def _references(self, entry: CaseEntry) -> list[Reference]:
        """Read the files that a case lists for the grader, and those of the skill that an assertion names."""
        texts: dict[str, str] = {}
        for index, item in enumerate(entry.references):
            here = entry.findings.at("references", index)
            with here.collecting():
                if isinstance(item, str) and NOT_A_PATH.search(item):
                    here.warn("A reference that is no path is not shown to the grader.", "List a text file.")
                elif form := InlineFileForm.read(item, here):
                    texts |= self._reference_texts(form, here)
        if sum(map(len, texts.values())) > limits.REFERENCE_CHARACTERS:
            message = f"The references are over the limit of {limits.REFERENCE_CHARACTERS:,} characters."
            entry.findings.at("references").error(message, "List fewer, or shorter ones.")

        prose = "\n".join(each.text for each in entry.case.assertions if not each.checks)
        for name, text in self._documents.items():
            fits = sum(map(len, [text, *texts.values()])) <= limits.REFERENCE_CHARACTERS
            if fits and self._names_skill_file(prose, name, entry.case.prompt):
                texts.setdefault(name, text)
        return [Reference(name=name, text=text) for name, text in texts.items()]

    def _reference_texts(self, form: InlineFileForm, findings: Findings) -> dict[str, str]:
        if form.content is not None:
            return {form.path: form.content}
        texts = {}
        found = self._paths.locate(form.path)
        for path in self._paths.files_at(found, findings):
            name = portable_name(path.relative_to(found.parent))
            if real(path) in self._paths.skill_files and not self._paths.is_instructions(path):
                mend = "Move it to evals/, so that only the grader sees it."
                raise InputError(Problem(f"The reference {name} would be sent as part of the skill.", mend))
            if (text := as_text(self._bytes(path))) is None:
                raise InputError(Problem(f"The reference {name} is not text.", "Save it as UTF-8 text."))
            texts[name] = text
        return texts

    def _names_skill_file(self, assertions: str, name: str, prompt: str) -> bool:
        """A bare name that the task uses too is more likely that of a file which the model writes."""
        base_name = PurePosixPath(name).name
        if name != base_name and _mentions(assertions, name):
            return True
        is_meant = (
            "." in base_name and not COMMON_NAME.fullmatch(base_name) and not _mentions(prompt, base_name)
        )
        return is_meant and _mentions(assertions, base_name)

    @cached_property
    def _documents(self) -> dict[str, str]:
        """The text of each of the skill's files that has any, by name."""
        decoded = {name: text for name, data in self.skill.resources.items() if (text := as_text(data))}
        return {"SKILL.md": self.skill.text, **self.skill.references, **decoded}

    def _places(self, forms: Iterable[InlineFileForm]) -> dict[str, Path]:
        """Find the listed paths on disk. Those that cannot be found are reported when they are loaded."""
        places = {}
        for form in forms:
            if form.content is None:
                with suppress(InputError):
                    places[form.path] = self._paths.locate(form.path)
        return places

    def _load(
        self,
        form: InlineFileForm,
        names: Mapping[str, PurePosixPath],
        prompt: str,
        withheld: list[str],
        findings: Findings,
    ) -> Iterator[InputFile]:
        """Yield the files of one item in a case's list, and add those that are held back to `withheld`."""
        listed = PurePosixPath(unicodedata.normalize("NFC", form.path).replace("\\", "/"))
        if unknown := [key for key in form.unknown if not NOTES.fullmatch(key) and key not in FILE_NOTES]:
            mend = "Give only its `path`, and its text in `content` if it is inline."
            raise InputError(Problem(f"A file has the unknown keys {', '.join(unknown)}.", mend))
        if form.content is not None:
            leads_out = listed.is_absolute() or ".." in listed.parts or re.search("[:\0]", form.path)
            if leads_out or not listed.parts:
                raise InputError(Problem(f"{form.path!r} leads outside the project.", "Use a relative path."))
            yield input_file(listed.as_posix(), form.content.encode())
            return
        found = self._paths.locate(form.path)
        base_name = portable_name(Path(found.name))
        for path in self._paths.files_at(found, findings):
            inner = portable_name(path.relative_to(found))
            data = self._bytes(path)
            is_named = _mentions(prompt, (listed / inner).name) or (
                "/" in form.path and _mentions(prompt, str(listed))
            )
            if self._paths.is_main_file(path, data) or (self._paths.is_instructions(path) and not is_named):
                message = (
                    f"{listed / inner} is part of the skill's instructions, so neither arm gets it as input."
                )
                findings.warn(message, "If the task is about this file, name it in the prompt.")
                withheld.append(str(listed / inner))
            else:
                name = names[form.path] / inner
                yield input_file(name.as_posix() if name.parts else base_name, data)

    def _copy(self, copied: CopiedFile, withheld: list[str], findings: Findings) -> Iterator[InputFile]:
        """Yield the files of a fixture whose format says where it goes, with its hidden files."""
        destination = PurePosixPath(copied.destination.replace("\\", "/"))
        if destination.is_absolute() or ".." in destination.parts:
            message = f"{copied.destination!r} leads outside the trial's folder."
            raise InputError(Problem(message, "Use a relative path."))
        for path in self._paths.files_at(copied.source, findings, with_hidden=True):
            name = destination / portable_name(path.relative_to(copied.source))
            data = self._bytes(path)
            if self._paths.is_main_file(path, data) or self._paths.is_instructions(path):
                findings.warn(f"{name} is part of the skill's instructions, so neither arm gets it as input.")
                withheld.append(str(name))
            else:
                yield input_file(name.as_posix() if name.parts else path.name, data)

    def _bytes(self, path: Path) -> bytes:
        if path not in self._loaded:
            if self._loaded_bytes > limits.SUITE_INPUT_BYTES:
                limit = f"{limits.SUITE_INPUT_BYTES // limits.MB} MB"
                raise InputError(
                    Problem(f"The input files are over the limit of {limit}.", "Split the suite.")
                )
            self._loaded[path] = read_bytes(path, limits.INPUT_FILE_BYTES)
            self._loaded_bytes += len(self._loaded[path])
        return self._loaded[path]


def _is_description(form: InlineFileForm, places: Mapping[str, Path]) -> bool:
    """Return whether a listed file is words about one, such as "package.json with a build script"."""
    return form.content is None and form.path not in places and bool(DESCRIPTION.search(form.path))


def _mentions(prompt: str, name: str) -> bool:
    """Return whether a prompt holds a file's name, and not merely a longer name that contains it."""
    text = unicodedata.normalize("NFC", prompt).replace("\\", "/")
    return name in text and bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-]|\.\w)", text, re.ASCII))
