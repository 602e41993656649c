"""What an error reply means. Providers agree on enough for one set of rules to serve them all."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from skillbench_providers.adapters.headers import retry_after
from skillbench_providers.errors import Denied, NotFound, ProviderError, Rejected, Throttled, Unavailable

# These arrive as 400s and 429s, yet no other request, now or after a wait, will fare better.
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|Incorrect API key")
_NO_MONEY = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(reached|exceeded)|billing_hard_limit"
    r"|quota_exceeded|PerDay|credit balance is too low|API usage limits|credits are depleted"
    r"|organization_on_hold|linked_billing_required"
)
_UNKNOWN_MODEL = re.compile(r"model_not_found|not a valid model")
_WRONG_PLACE = re.compile(r"User location is not supported|data_residency_mismatch")
# These can arrive as 403s, yet they are about one request's content.
_FLAGGED = re.compile(
    r'input was flagged|"flagged_input"|"code": "(bio_policy|cyber_policy|\w+_policy_violation)"'
)

# An error inside a stream or a batch has a name but no status of its own.
_STATUS_BY_NAME = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "insufficient_quota": 402,
    "permission_error": 403,
    "data_residency_mismatch": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}
_TIMEOUTS = {408, 499, 504, 524}


class ErrorReply(Exception):
    """An error as the provider sent it.

    Its status is 200 if it came inside a reply that had begun well, and None for an item of a batch.
    """

    def __init__(self, status: int | None, body: object, headers: Mapping[str, str] | None = None) -> None:
        if isinstance(body, str):
            with suppress(ValueError):
                body = json.loads(body)
        error = body.get("error", body) if isinstance(body, dict) else body
        fields: dict[str, Any] = error if isinstance(error, dict) else {"message": error}
        self._text = json.dumps(fields, default=str)
        self._headers = headers or {}
        self._had_begun = status == 200
        self.status = _status_named_in(fields) if status is None or status == 200 else status
        self.words = str(fields.get("message") or fields.get("detail") or error or "no reason given")
        super().__init__(f"HTTP {status}: {self.words}" if status == self.status else self.words)

    def classify(self) -> ProviderError:
        message, wait = str(self), retry_after(self._headers) or self._retry_delay()
        if self._says(_FLAGGED):
            return Rejected(message)
        if self.status >= 500 or self.status in _TIMEOUTS or self.status == 409:
            maybe_billed = self._had_begun or self.status in _TIMEOUTS
            return Unavailable(message, retry_after=wait, maybe_billed=maybe_billed)
        if self.status in (401, 402, 403) or self._says(_BAD_KEY, _NO_MONEY, _UNKNOWN_MODEL, _WRONG_PLACE):
            return Denied(message)
        if self.status == 404 and "model" in self.words.lower():
            return Denied(message)
        # OpenAI also answers 429 to one request that is larger than a whole minute's allowance.
        if self.status == 429 and not self.words.startswith("Request too large"):
            return Throttled(message, retry_after=wait)
        return NotFound(message) if self.status == 404 else Rejected(message)

    def proves_unusable(self, model: str) -> bool:
        """Whether this answer to a look-up shows that calls to the model would fail too."""
        if self.status == 404:
            # A gateway without the route may echo the path, which has the model's name in it.
            return model in self.words and f"/models/{model}" not in self.words
        is_restricted_key = "Missing scopes" in self.words
        return (self.status == 401 and not is_restricted_key) or self._says(_BAD_KEY, _WRONG_PLACE)

    def _says(self, *patterns: re.Pattern[str]) -> bool:
        return any(pattern.search(self._text) for pattern in patterns)

    def _retry_delay(self) -> float | None:
        """Google puts its hint in the body."""
        hint = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", self._text)
        return float(hint[1]) if hint else None


def _status_named_in(fields: Mapping[str, Any]) -> int:
    code = str(fields.get("code"))
    if re.fullmatch(r"[45]\d\d", code):
        return int(code)
    if "image" in code:  # OpenAI has a dozen names for an image that it cannot use.
        return 400
    return _STATUS_BY_NAME.get(code) or _STATUS_BY_NAME.get(str(fields.get("type")), 500)


def unfinished() -> Unavailable:
    """A stream that stops short raises nothing in most SDKs, and half an answer looks like an answer."""
    return Unavailable("The reply was empty or ended early", maybe_billed=True)
