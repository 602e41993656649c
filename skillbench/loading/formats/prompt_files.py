"""Reads the prompt of a case that keeps it in a file of its own."""

import re
from pathlib import Path, PurePath

from skillbench.core.errors import InputError, Problem
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import Source
from skillbench.loading.formats.fields import PROMPT_KEYS
from skillbench.loading.formats.node import BARE_PATH, read_text
from skillbench.loading.project import local_path

PROMPT_HEADING = re.compile(
    r"^(#+ *(user )?prompt\W*?$|\*\*(user )?prompt(:\*\*|\*\*:))", re.IGNORECASE | re.MULTILINE
)
EXPECTATIONS = re.compile(
    r"^((#+ *|\*\*)(pass|fail|expected|assertions|rubric|success criteria)\b|(expected|assertions|rubric):)",
    re.IGNORECASE | re.MULTILINE,
)
CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


def with_prompt_from_file(case: object, findings: Findings) -> object:
    """Read a prompt that is kept in a file, under `prompt_file` or as a bare path."""
    if not isinstance(case, dict) or not findings.file:
        return case
    key = next((key for key in PROMPT_KEYS if case.get(key)), "prompt")
    if name := case.get("prompt_file") or _bare_path(case, key):
        with findings.collecting():
            prompt = _without_expectations(_prompt_in(str(name), findings.file), findings)
            return case | {key: prompt, "prompt_file": None}
    return case


def _bare_path(case: dict[object, object], key: str) -> str | None:
    """Return the prompt under a key if it is only a path, and not that of one of the case's own inputs."""
    prompt = str(case.get(key, "")).strip()
    if not BARE_PATH.fullmatch(prompt):
        return None
    # A user may well hand over one of the case's own files without another word.
    is_input = PurePath(prompt).name in str([case.get("files"), case.get("setup")])
    return None if is_input else prompt


def _prompt_in(name: str, evals: Path) -> str:
    """Read a file whose path starts from the evals' folder, or from the one above it."""
    paths = (path for path in (name, f"../{name}") if (evals.parent / local_path(path)).is_file())
    path = next(paths, None)
    if path and (prompt := read_text(Source(evals).follow(path))).strip():
        return prompt
    message = f"The file {name}, which should hold the prompt, is {'empty' if path else 'missing'}."
    raise InputError(Problem(message, "Write the task in it, or mend the path."))


def _without_expectations(text: str, findings: Findings) -> str:
    """Return the part of a document that is headed Prompt, if another part says how the answer is graded."""
    # A comment in code looks like a heading, so code is blanked, with every position kept.
    prose = CODE_BLOCK.sub(lambda code: " " * len(code[0]), text)
    if not EXPECTATIONS.search(prose):
        return text
    if not (heading := PROMPT_HEADING.search(prose)):
        mend = "If the model should not see that, move it to the case's `assertions`."
        findings.warn("The prompt's file says what is expected, and is sent whole.", mend)
        return text
    mend = "To send more, put it under that heading. To send all, remove the heading."
    findings.warn(
        "Of the prompt's file, only the part headed Prompt is sent, without its expectations.", mend
    )
    end = EXPECTATIONS.search(prose, heading.end())
    return text[heading.end() : end and end.start()].strip().removesuffix("---").strip()
