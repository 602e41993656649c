"""Chooses the paths at which a trial finds the files that its case lists."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from skillbench.loading.project import portable_name

EVALS_LAYOUT = re.compile(
    r"(?:(?:^|.*?/)evals?(?:/|$)|^tests/(?=files|fixtures))(?:(?:files|fixtures)(?:/|$))?"
)


def visible_names(places: Mapping[str, Path], prompt: str) -> dict[str, PurePosixPath]:
    """Return the name that the model sees for each listed path, given where each is on disk.

    A name keeps `evals/files/`, and the folders above that, only if the prompt does. Files that the prompt
    does not name by a path then follow those that it does, so that neighbours stay together.
    """
    prompt = unicodedata.normalize("NFC", prompt).replace("\\", "/")
    paths = {listed: _ListedPath.of(listed, place) for listed, place in places.items()}
    named = {listed: path.lead_in(prompt) for listed, path in paths.items()}
    leads = {paths[listed].above: lead for listed, lead in reversed(named.items()) if lead}
    names = {}
    for listed, path in paths.items():
        lead = named[listed]
        if not lead and not (len(path.short) > 1 and "/".join(path.short) in prompt):
            lead = leads.get(path.above, ())
        names[listed] = PurePosixPath(*lead, *path.short)
    return names


@dataclass(frozen=True)
class _ListedPath:
    above: tuple[str, ...]
    """The folders that lead to `short`, from the top of the file system."""
    short: tuple[str, ...]
    """The path without the folders that only organise the evals."""
    listed_above: int
    """How many of the folders above were written in the case's list."""

    @classmethod
    def of(cls, listed: str, place: Path) -> "_ListedPath":
        written = PurePosixPath(unicodedata.normalize("NFC", listed).replace("\\", "/"))
        on_disk = PurePosixPath(portable_name(place)).parts[1:]
        parts = (
            on_disk[-1:] if written.is_absolute() else tuple(each for each in written.parts if each != "..")
        )
        short = PurePosixPath(EVALS_LAYOUT.sub("", "/".join(parts), count=1)).parts
        # A symbolic link can lead to a place with other names, which no prompt would use.
        whole = on_disk if on_disk[-len(parts) :] == parts else parts
        return cls(whole[: len(whole) - len(short)], short, len(parts) - len(short))

    def lead_in(self, prompt: str) -> tuple[str, ...]:
        """Return the most folders that a prompt puts before this path, or before its first folder."""
        for start in range(len(self.above)):
            lead = self.above[start:]
            path = re.escape("/".join(lead + self.short[:1]))
            # The start of an absolute path is no place in the trial's folder.
            before = r"(?<![\w/-])(\./)?" if len(lead) > self.listed_above else r"(?<![\w-])"
            if re.search(rf"{before}{path}(?![\w-])", prompt, re.ASCII):
                return lead
        return ()
