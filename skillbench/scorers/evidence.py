"""Tells from an assertion's text whether a pass must rest on a quote."""

import re

ABSENCE = re.compile(
    r"(the \w+ )?((do|does|did|must|should) )?(not|never|no|avoids|\w+n['’]t)\b", re.IGNORECASE
)
STATEMENT = re.compile(
    r"(the \w+ )?(states|says|mentions|explains|warns|recommends|identifies)\b", re.IGNORECASE
)


def needs_quote(assertion_text: str) -> bool | None:
    """Return whether a pass must rest on a quote, or None if plain rules cannot tell."""
    if ABSENCE.match(assertion_text) or "(This is a prohibition" in assertion_text:
        return False
    return True if STATEMENT.match(assertion_text) else None
