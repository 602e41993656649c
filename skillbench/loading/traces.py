"""Finds the signs of evals that no format reads, such as programs and prose, so that they can be reported."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import takewhile
from pathlib import Path

from skillbench.loading.documents import SUFFIXES

EVALS_FOLDER = re.compile(r"(\w[\w-]*[-_])?eval(uation)?s?([-_](cases|suites?))?|scenarios", re.IGNORECASE)
PROSE_SUITE = re.compile(
    r"(.*/)?(evals|test[-_](pressure|academic)[\w-]*|(tests?|evals?)/.*(scenarios?|tests?)"
    r"|([\w-]+[-_])?(test|eval|pressure|baseline)[-_](cases|prompts|scenarios?|tests?))\.md",
    re.IGNORECASE,
)
UNREAD_FORMAT = re.compile(r"evals?(\..+)?\.(config|toml|json[5c]|xml|xlsx)|task\.toml", re.IGNORECASE)
"""The names of files that hold cases in a format which is not read. Harbor has a `task.toml` for each."""
REFERENCES = {"references", "reference"}
NO_SIGN = re.compile(r"(readme|changelog|licen[cs]e)(\..*)?", re.IGNORECASE)


def traces_of_evals(
    root: Path, files: Iterable[Path], skills: Mapping[Path, set[str]], found: Iterable[Path]
) -> list[Path]:
    """Return the files, or folders above them, that point to evals besides those that were `found`."""
    names = set().union(*skills.values())
    suites = set(found)
    explained = {step for each in (*suites, *skills) for step in (each, *each.parents)}
    # Whatever lies in a suite's folder, or in that of one skill's suite, belongs to it.
    taken = suites | {each.parent for each in suites if each.parent.name in names} - skills.keys()

    @cache
    def sign_above(folder: Path) -> Path | None:
        """Return the highest folder that speaks of evals and holds none that were found."""
        if folder == root or not taken.isdisjoint((folder, *folder.parents)):
            return None
        return sign_above(folder.parent) or (folder if is_sign(folder) else None)

    def is_sign(path: Path) -> bool:
        if (
            EVALS_FOLDER.fullmatch(path.name)
            or UNREAD_FORMAT.fullmatch(path.name)
            or PROSE_SUITE.fullmatch(path.as_posix())
        ):
            return path not in explained
        if path.name.partition(".")[0] not in names or path.suffix not in ("", ".md", *SUFFIXES):
            return False
        above = takewhile(lambda each: each != root and each not in skills, path.parents)
        is_among_evals = any(EVALS_FOLDER.fullmatch(each.name) for each in above)
        return is_among_evals and path not in explained and taken.isdisjoint(path.parents)

    # A skill's references may well teach how to write evals.
    telling = (
        file
        for file in files
        if not NO_SIGN.fullmatch(file.name) and REFERENCES.isdisjoint(file.relative_to(root).parts)
    )
    traces = (sign_above(file.parent) or (file if is_sign(file) else None) for file in telling)
    return list(dict.fromkeys(filter(None, traces)))
