"""Translates the known causes of a failure into the report's language.

Results store a cause as the English message of its error, so it is recognised by that message. What a
provider itself said is quoted as it came. tests/reports/test_causes.py provokes each message for real, so
rewording one without its pattern fails there.
"""

import re

from skillbench.core.results import Metadata
from skillbench.locales import ENGLISH, Locale

PATTERNS = {
    "causes.cap": r"\$(?P<left>[\d.]+) of the cap is left, and a call could cost \$(?P<cost>[\d.]+)\. .*",
    "causes.interrupted": r"The command was interrupted\.",
    "causes.failing": r"(?P<model>\S+) keeps failing: (?P<detail>.*)",
    "causes.grader_failing": r"(?P<model>\S+) keeps failing, so no answer was bought: (?P<detail>.*)",
    "causes.rejecting": r"(?P<model>\S+) rejects (?:every request|even the simplest grading): (?P<detail>.*)",
    "causes.blocked": r"no readable reply from (?P<model>\S+); .* blocked the reply \((?P<detail>.*)\)",
    "causes.unreadable": r"no readable reply from (?P<model>\S+); the last time, (?P<detail>.*)",
    "comparison.no_answer": re.escape(ENGLISH("comparison.no_answer")),
}


def cause(message: str | None, metadata: Metadata, locale: Locale) -> str:
    """Return an error's message in the locale's language, or as it is if it is not a known one."""
    if not message or locale == ENGLISH:
        return message or ""
    for key, pattern in PATTERNS.items():
        if found := re.fullmatch(pattern, message, re.DOTALL):
            values = found.groupdict()
            amounts = {name: locale.usd(float(values[name])) for name in ("left", "cost") if name in values}
            return locale(key, **values | amounts)
    model, _, detail = message.partition(": ")
    if model in (metadata.model, metadata.grader, metadata.judge):
        return locale("causes.denied", model=model, detail=detail)
    return message
