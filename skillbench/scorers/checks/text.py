"""Typed checks, run in code and free of charge."""

import regex

from skillbench.core.assertion import TextCheck

REGEX_SECONDS = 2.0
Finding = tuple[bool, str]
"""Whether a check holds, and the evidence."""


class CheckError(Exception):
    """A check could not run, so it has neither passed nor failed."""


def check_text(check: TextCheck, text: str) -> Finding:
    found = {value: _search(check, value, text) for value in check.values}
    hits = [hit for hit in found.values() if hit is not None]
    missing = [value for value, hit in found.items() if hit is None]
    present = not missing if check.need == "all" else bool(hits)
    evidence = " … ".join(hits) if present else f"not found: {', '.join(missing)}"
    return present != (check.need == "none"), evidence


def _search(check: TextCheck, value: str, text: str) -> str | None:
    pattern = value if check.regex else regex.escape(value)
    try:
        flags = regex.IGNORECASE if check.ignore_case else 0
        match = regex.search(pattern, text, flags, timeout=REGEX_SECONDS, concurrent=True)
    except TimeoutError as error:
        raise CheckError(
            f"The pattern {value!r} took over {REGEX_SECONDS:g} seconds. Simplify it."
        ) from error
    return match[0][:200] if match else None
