"""Reads from a response's headers how long to wait."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_REMAINING = re.compile(r"anthropic-ratelimit-.+-remaining|x-ratelimit-remaining-.+")
_NUMBER = r"\d+(?:\.\d+)?"
_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_SPAN = re.compile(f"({_NUMBER})({'|'.join(_UNIT_SECONDS)})")


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that the server asks us to wait before a retry, if it says."""
    if milliseconds := headers.get("retry-after-ms"):
        return _seconds(f"{milliseconds}ms", headers)
    return _seconds(headers.get("retry-after", ""), headers)


def pause_seconds(headers: Mapping[str, str]) -> float | None:
    """Return the seconds until every used-up rate limit has reset, or None if none is used up."""
    waits = [
        _seconds(headers.get(name.replace("remaining", "reset"), ""), headers)
        for name, left in headers.items()
        if left == "0" and _REMAINING.fullmatch(name)
    ]
    return max(filter(None, waits), default=None)


def _seconds(value: str, headers: Mapping[str, str]) -> float | None:
    """Read a number of seconds, a span such as `6m0s`, or a moment to wait for."""
    if re.fullmatch(_NUMBER, value):
        return float(value)
    if value and not _SPAN.sub("", value):
        return sum(float(count) * _UNIT_SECONDS[unit] for count, unit in _SPAN.findall(value))
    if (until := _moment(value)) is None:
        return None
    # By the server's clock where it shows one, since ours may be off.
    now = _moment(headers.get("date", "")) or datetime.now(UTC)
    return max(0.0, (until - now).total_seconds())


def _moment(value: str) -> datetime | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(value)
        except ValueError:
            continue
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
