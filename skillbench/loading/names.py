"""Gives cases and assertions names that are unique."""

import re
import unicodedata
from dataclasses import dataclass, field

from skillbench.loading.findings import Findings

SLUG_LENGTH = 60


def slugify(text: str) -> str:
    """Reduce a text to lower-case ASCII words that can name a folder anywhere. The result may be empty."""
    letters = (each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return "-".join(re.findall("[a-z0-9]+", "".join(letters).lower()))[:SLUG_LENGTH].rstrip("-")


@dataclass
class Namer:
    """Hands out names, and never the same one twice."""

    reserved: set[str] = field(default_factory=set)
    """The names that the author wrote, which a generated name must not take."""
    _given: set[str] = field(default_factory=set)
    _repeats: dict[str, int] = field(default_factory=dict)

    def make(self, wanted: str) -> str:
        """Return the wanted name, with a number after it if it is taken."""
        name = wanted
        while name in self._given or name in self.reserved:
            self._repeats[wanted] = self._repeats.get(wanted, 1) + 1
            suffix = f"-{self._repeats[wanted]}"
            name = wanted[: SLUG_LENGTH - len(suffix)].rstrip("-") + suffix
        self._given.add(name)
        return name

    def identify(self, written: str, position: int, findings: Findings) -> str:
        """Return the id that the author wrote, or else the position, and warn of a duplicate."""
        if written and written not in self._given:
            self._given.add(written)
            return written
        name = self.make(written or str(position))
        if written:
            findings.warn(
                f"The id {written!r} is a duplicate, so this one is {name!r}.", "Give each its own."
            )
        return name
