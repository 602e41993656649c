"""Give cases and assertions names that are unique."""

import re
import unicodedata
from dataclasses import dataclass, field

from skillbench.loading.findings import Findings

SLUG_LENGTH = 60


def slugify(text: str) -> str:
    """Lower-case ASCII, since a slug names a folder on every platform. Other scripts give nothing."""
    letters = (each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return "-".join(re.findall("[a-z0-9]+", "".join(letters).lower()))[:SLUG_LENGTH].rstrip("-")


@dataclass
class Namer:
    reserved: set[str] = field(default_factory=set)
    """What the author wrote, which a name of our making must not take."""
    _given: set[str] = field(default_factory=set)
    _repeats: dict[str, int] = field(default_factory=dict)

    def make(self, wish: str) -> str:
        """The wish, with a number after it if it is taken."""
        name = wish
        while name in self._given or name in self.reserved:
            self._repeats[wish] = self._repeats.get(wish, 1) + 1
            suffix = f"-{self._repeats[wish]}"
            name = wish[: SLUG_LENGTH - len(suffix)].rstrip("-") + suffix
        self._given.add(name)
        return name

    def identify(self, written: str, position: int, findings: Findings) -> str:
        """The id that the author wrote, or else the position."""
        if written and written not in self._given:
            self._given.add(written)
            return written
        name = self.make(written or str(position))
        if written:
            findings.warn(
                f"The id {written!r} is a duplicate, so this one is {name!r}.", "Give each its own."
            )
        return name
