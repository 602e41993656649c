"""Reads the prompt of a case that keeps it in a file of its own."""

import re
from pathlib import Path, PurePath

from skillbench.core.errors import InputError, Problem
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import Source
from skillbench.loading.formats.fields import PROMPT_KEYS
from skillbench.loading.formats.node import BARE_PATH, read_text
from skillbench.loading.project import local_path

PROMPT_SECTION = re.compile(
    r"^(#+) *(?:user )?prompt\W*?$(.*?)(?=^(?!\1#)#+ |\Z)", re.IGNORECASE | re.MULTILINE | re.DOTALL
)
EXPECTATIONS = re.compile(
    r"^(#+ *|\*\*)(pass|fail|expected|assertions|rubric|success criteria)\b", re.IGNORECASE | re.MULTILINE
)


def with_prompt_from_file(case: object, findings: Findings) -> object:
    """Read a prompt that is kept in a file, under `prompt_file` or as a bare path."""
    if not isinstance(case, dict) or not findings.file:
        return case
    key = next((key for key in PROMPT_KEYS if case.get(key)), "prompt")
    prompt = str(case.get(key, "")).strip()
    if not (name := str(case.get("prompt_file") or "")):
        # A user may well hand over one of the case's own files without another word.
        is_input = PurePath(prompt).name in str([case.get("files"), case.get("setup")])
        if is_input or not BARE_PATH.fullmatch(prompt):
            return case
        name = prompt
    with findings.collecting():
        return case | {key: _prompt_in(name, findings.file), "prompt_file": None}
    return case


def _prompt_in(name: str, evals: Path) -> str:
    """Read a file whose path starts from the evals' folder, or from the one above it."""
    paths = (path for path in (name, f"../{name}") if (evals.parent / local_path(path)).is_file())
    path = next(paths, None)
    if path and (prompt := _without_expectations(read_text(Source(evals).follow(path)))).strip():
        return prompt
    message = f"The file {name}, which should hold the prompt, is {'empty' if path else 'missing'}."
    raise InputError(Problem(message, "Write the task in it, or mend the path."))


def _without_expectations(text: str) -> str:
    """Return only the section called Prompt of a document that also says how the answer is graded."""
    section = PROMPT_SECTION.search(text)
    has_both = section and EXPECTATIONS.search(text.replace(section[0], ""))
    return section[2].strip() if section and has_both else text
