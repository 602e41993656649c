"""Load the files that a case lists, and keep out those that would spoil the experiment."""

import io
import logging
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, takewhile
from pathlib import Path, PurePosixPath

from skillbench.core.case import InputFile
from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import Skill
from skillbench.loading import limits
from skillbench.loading.documents import as_text, read_bytes
from skillbench.loading.findings import Findings
from skillbench.loading.formats.fields import CaseForm, InlineFileForm
from skillbench.loading.formats.unknown_keys import NOTES
from skillbench.loading.project import (
    EVALS_FILE,
    SECRET,
    confine,
    holds_results,
    local_path,
    portable_name,
    project_root,
    real,
    walk,
)
from skillbench.loading.skills import DATA, EVALS_FOLDERS, PROSE, SKILL_FOLDERS
from skillbench_providers.types import Attachment

SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "application/pdf": rb"%PDF-",
}
STORED_RESULTS = re.compile(r"results|benchmarks?|(benchmark.*|grading|feedback)\.(json|md)")
EVALS_LAYOUT = re.compile(
    r"(?:(?:^|.*?/)evals?(?:/|$)|^tests/(?=files|fixtures))(?:(?:files|fixtures)(?:/|$))?"
)


@dataclass
class InputFiles:
    """Reads the input files of one suite."""

    skill: Skill
    evals: Path
    _read: dict[Path, bytes] = field(default_factory=dict)
    _size: int = 0

    def of(
        self, case: CaseForm, prompt: str, findings: Findings
    ) -> tuple[tuple[InputFile, ...], tuple[str, ...]]:
        """The files to send, and the names of those that are withheld."""
        files, withheld = dict[str, InputFile](), list[str]()
        for index, entry in enumerate(case.files):
            here = findings.at("files", index)
            with here.collecting():
                form = InlineFileForm.read(entry, here)
                for file in self._load(form, prompt, withheld, here) if form else ():
                    if files.setdefault(file.path, file) != file:
                        here.error(f"Two different files would both be called {file.path}.", "Rename one.")
                    is_text = PurePosixPath(file.path).suffix.lower() in PROSE | DATA
                    if is_text and file.text is None and not case.tools:
                        mend = "Save it as UTF-8, or set `tools: true` if the encoding is the point."
                        here.error(f"The encoding of {file.path} is not UTF-8.", mend)
        return tuple(files.values()), tuple(withheld)

    def _load(
        self, form: InlineFileForm, prompt: str, withheld: list[str], findings: Findings
    ) -> Iterator[InputFile]:
        listed = PurePosixPath(unicodedata.normalize("NFC", form.path).replace("\\", "/"))
        if unknown := [key for key in form.unknown if not NOTES.fullmatch(key) and key != "description"]:
            mend = "Give only its `path`, and its text in `content` if it is inline."
            raise InputError(Problem(f"A file has the unknown keys {', '.join(unknown)}.", mend))
        if form.content is not None:
            if (
                listed.is_absolute()
                or ".." in listed.parts
                or not listed.parts
                or re.search("[:\0]", form.path)
            ):
                raise InputError(Problem(f"{form.path!r} leads outside the project.", "Use a relative path."))
            yield _input_file(listed.as_posix(), form.content.encode())
            return
        found = self._locate(form.path)
        name = _visible_name(PurePosixPath(found.name) if listed.is_absolute() else listed, prompt)
        for path in self._files_at(found, findings):
            inner = portable_name(path.relative_to(found))
            data = self._bytes(path)
            if self._belongs_to_skill(real(path), data):
                mend = "If it is the task's input, keep a copy in evals/files/ and list that."
                findings.warn(f"{listed / inner} is the skill's own, so neither arm gets it as input.", mend)
                withheld.append(str(listed / inner))
            else:
                yield _input_file((name / inner).as_posix() if (name / inner).parts else found.name, data)

    @cached_property
    def _roots(self) -> list[Path]:
        return [project_root(self.skill.folder), project_root(self.evals.parent)]

    def _locate(self, listed: str) -> Path:
        path = local_path(listed)
        near = [base / path for base in (self.skill.folder, self.evals.parent, *self._roots)]
        # Outside git we cannot tell where the repository began, but a path from there leads back in.
        far = (base / path for base in self.skill.folder.parents)
        for candidate in chain(near, (each for each in far if real(each).is_relative_to(self.skill.folder))):
            if candidate.exists():
                return confine(candidate, *self._roots)
        confine(near[1], *self._roots)
        mend = "Add it, or give its path from the skill, the evals folder or the repository."
        raise InputError(Problem(f"The input file {listed} is missing.", mend))

    def _files_at(self, found: Path, findings: Findings) -> list[Path]:
        if self.skill.folder.is_relative_to(found):
            raise InputError(Problem(f"{found} holds the skill itself.", "List only the task's own files."))
        within = takewhile(lambda step: not self._is_above_suite(step), (found, *found.parents))
        if any(map(self._gives_away_answers, within)):
            raise InputError(
                Problem(f"{found} holds evals or earlier results, which no arm may see.", "Unlist it.")
            )
        if not found.is_dir():
            return [found]

        def skip(path: Path) -> bool:
            if (
                left_out := path.name.startswith(".")
                or SECRET.fullmatch(path.name)
                or self._gives_away_answers(path)
            ):
                findings.warn(
                    f"{path.name} is left out of the folder: it is hidden, or holds evals or results."
                )
            return bool(left_out)

        if not (paths := sorted(walk(found, self._roots, skip, findings), key=portable_name)):
            findings.warn(f"The folder {found} has no files to send.", "Add some, or unlist it.")
        return paths

    def _is_above_suite(self, folder: Path) -> bool:
        return self.evals.parent.is_relative_to(folder) or self.skill.folder.is_relative_to(folder)

    def _gives_away_answers(self, path: Path) -> bool:
        homes = (self.evals.parent, self.skill.folder, *(self.skill.folder / name for name in EVALS_FOLDERS))
        if path.parent in homes and (EVALS_FILE.fullmatch(path.name) or STORED_RESULTS.fullmatch(path.name)):
            return True
        return (
            path == real(self.evals)
            or path.name == f"{self.skill.folder.name}-workspace"
            or holds_results(path)
        )

    def _belongs_to_skill(self, path: Path, data: bytes) -> bool:
        """A file that merely lies in the skill's folder is input: dropping it would starve the baseline."""
        if as_text(data) == self.skill.text or path == real(self.skill.folder / "SKILL.md"):
            return True
        if not (name := self._skill_files.get(path)):
            return False
        top, slash, _ = name.partition("/")
        return top in SKILL_FOLDERS or top + slash in self.skill.text

    @cached_property
    def _skill_files(self) -> dict[Path, str]:
        names = [*self.skill.references, *self.skill.resources]
        return {real(self.skill.folder / local_path(name)): name for name in names}

    def _bytes(self, path: Path) -> bytes:
        if path not in self._read:
            if self._size > limits.SUITE_INPUT_BYTES:
                limit = f"{limits.SUITE_INPUT_BYTES // limits.MB} MB"
                raise InputError(
                    Problem(f"The input files are over the limit of {limit}.", "Split the suite.")
                )
            self._read[path] = read_bytes(path, limits.INPUT_FILE_BYTES)
            self._size += len(self._read[path])
        return self._read[path]


def _visible_name(listed: PurePosixPath, prompt: str) -> PurePosixPath:
    """The path less `evals/files/` and the like, but with as much of that as the prompt uses."""
    parts = [part for part in listed.parts if part != ".."]
    short = PurePosixPath(EVALS_LAYOUT.sub("", "/".join(parts), count=1))
    longer = ("/".join(parts[start:]) for start in range(len(parts) - len(short.parts)))
    return PurePosixPath(next((name for name in longer if name in prompt.replace("\\", "/")), short))


def _input_file(name: str, data: bytes) -> InputFile:
    for media_type, signature in SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            if media_type.startswith("image/") and len(data) > limits.IMAGE_BYTES:
                message = f"{name} is over the limit of {limits.IMAGE_BYTES:,} bytes for an image."
                raise InputError(Problem(message, "Scale it down."))
            pages = _count_pages(name, data) if media_type == "application/pdf" else 1
            return InputFile(
                name, data, None, Attachment(name=name, media_type=media_type, data=data, pages=pages)
            )
    return InputFile(name, data, as_text(data))


def _count_pages(name: str, data: bytes) -> int:
    from pypdf import PdfReader  # Slow to import, and few suites need it.

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    try:
        return len(PdfReader(io.BytesIO(data)).pages)
    except Exception as error:  # A damaged PDF can make the parser raise anything.
        mend = "Export it again, without a password."
        raise InputError(Problem(f"{name} is not a readable PDF: {error}.", mend)) from None
