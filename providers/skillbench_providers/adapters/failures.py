"""Classifies the errors that providers send. One set of rules serves them all."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from skillbench_providers.adapters.headers import retry_after
from skillbench_providers.errors import (
    Crowded,
    Denied,
    NotFound,
    ProviderError,
    Rejected,
    Throttled,
    Unavailable,
)

# These arrive as 400s and 429s, but every other request would fail too, even after a wait.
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
# llama.cpp answers 500 when the calls in flight have filled the context that they share.
_CONTEXT_SHARED = re.compile(r"Context size has been exceeded|failed to find free space in the KV cache")

_BLOCK_REASONS = (
    "refusal content_filter content_filtered guardrail_intervened sensitive safety recitation language "
    "blocklist prohibited_content spii escalation model_armor image_safety image_prohibited_content "
    "image_recitation"
)
BLOCK_REASONS = frozenset(_BLOCK_REASONS.split())
"""The stop reasons, in lower case, by which providers say that they blocked a reply."""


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
        self.reason = str(fields.get("message") or fields.get("detail") or error or "no reason given")
        metadata = fields.get("metadata")
        if isinstance(metadata, dict) and metadata.get("raw"):
            # A gateway says only "Provider returned error", and keeps the provider's own reason here.
            self.reason += f": {ErrorReply(None, metadata['raw']).reason}"
        super().__init__(f"HTTP {status}: {self.reason}" if status == self.status else self.reason)

    def classify(self) -> ProviderError:
        """Return the `ProviderError` that says what to do about this error."""
        message = str(self)
        # A wait of zero counts as no hint, or every attempt would be used up at once.
        wait = retry_after(self._headers) or self._retry_delay()
        if self._says(_FLAGGED):
            return Rejected(message)
        if self._says(_CONTEXT_SHARED):
            return Crowded(message)
        # OpenRouter answers 402 while the calls in flight have reserved the balance, and says when to retry.
        if self.status == 402 and retry_after(self._headers) is not None and not self._says(_NO_MONEY):
            return Throttled(message, retry_after=wait)
        if self.status >= 500 or self.status in _TIMEOUTS or self.status == 409:
            maybe_billed = self._had_begun or self.status in _TIMEOUTS
            return Unavailable(message, retry_after=wait, maybe_billed=maybe_billed)
        if self._says(_UNKNOWN_MODEL) or (self.status == 404 and "model" in self.reason.lower()):
            return Denied(f"{message} (the model's name is wrong, or it is deprecated or retired)")
        if self.status in (401, 402, 403) or self._says(_BAD_KEY, _NO_MONEY, _WRONG_PLACE):
            return Denied(message)
        # OpenAI also answers 429 to one request that is larger than a whole minute's allowance.
        if self.status == 429 and not self.reason.startswith("Request too large"):
            return Throttled(message, retry_after=wait)
        return NotFound(message) if self.status == 404 else Rejected(message)

    def proves_unusable(self, model: str) -> bool:
        """Tell whether this answer to a look-up shows that calls to the model would fail too."""
        if self.status == 404:
            # A gateway without the route may echo the path, which has the model's name in it.
            return model in self.reason and f"/models/{model}" not in self.reason
        is_restricted_key = "Missing scopes" in self.reason
        return (self.status == 401 and not is_restricted_key) or self._says(_BAD_KEY, _WRONG_PLACE)

    def _says(self, *patterns: re.Pattern[str]) -> bool:
        return any(pattern.search(self._text) for pattern in patterns)

    def _retry_delay(self) -> float | None:
        """Read the wait that Google asks for, which is in the body and not in a header."""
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
    """Return the error for a reply that stopped short. Most SDKs pass one off as a whole answer."""
    return Unavailable("The reply was empty or ended early", maybe_billed=True)
