"""Reads the rubrics on which answers are scored."""

import os
from pathlib import Path

from pydantic import ValidationError

import skillbench_prompts
from skillbench.core.errors import InputError, Problem
from skillbench.core.rubric import Rubric
from skillbench.loading.documents import read_document

BUILT_IN = skillbench_prompts.FOLDER / "rubrics"


def read_rubric(name_or_file: str | os.PathLike[str]) -> Rubric:
    """Read a built-in rubric by its name, or any other from its file."""
    built_in = {file.stem: file for file in sorted(BUILT_IN.iterdir())}
    path = built_in.get(str(name_or_file), Path(name_or_file))
    if not path.is_file():
        raise InputError(
            Problem(f"There is no rubric {str(path)!r}.", f"Name a file, or {' or '.join(built_in)}.")
        )
    try:
        return Rubric.model_validate(read_document(path))
    except ValidationError as error:
        fault = error.errors()[0]
        mend = 'Write {"dimensions": {"tone": "Is it polite?"}}, in JSON or YAML.'
        raise InputError(Problem(f"{fault['msg']}.", mend, path, ".".join(map(str, fault["loc"])))) from error
