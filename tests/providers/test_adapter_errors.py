"""The rules that the adapters share, on replies that the stand-in does not make."""

import pytest

from skillbench_providers.adapters.failures import ErrorReply
from skillbench_providers.adapters.headers import pause_seconds, retry_after
from skillbench_providers.adapters.translation import ErrorTranslator
from skillbench_providers.errors import Denied, NotFound, Rejected, Throttled, Unavailable

NOON = {"date": "Fri, 01 Jan 2027 12:00:00 GMT"}


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, None),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "2", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Fri, 01 Jan 2027 12:00:30 GMT", **NOON}, 30),
        ({"retry-after": "Fri, 01 Jan 2027 11:00:00 GMT", **NOON}, 0),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "inf"}, None),
    ],
)
def test_retry_after_is_read_in_each_form(headers, seconds):
    assert retry_after(headers) == seconds


def test_the_pause_lasts_until_every_spent_allowance_is_back():
    allowances = {"requests": ("0", "05"), "input-tokens": ("0", "20"), "output-tokens": ("9000", "59")}
    headers = dict(NOON)
    for name, (left, second) in allowances.items():
        headers[f"anthropic-ratelimit-{name}-remaining"] = left
        headers[f"anthropic-ratelimit-{name}-reset"] = f"2027-01-01T12:00:{second}Z"
    assert pause_seconds(headers) == 20


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (400, {"message": "Your credit balance is too low to use the API."}, Denied),
        (400, {"message": "You have reached your specified API usage limits."}, Denied),
        (429, {"message": "No.", "code": "project_spend_limit_exceeded"}, Denied),
        (429, {"message": "Slow down.", "details": {"error_code": "ramp_limit_exceeded"}}, Throttled),
        (429, {"message": "Request too large for gpt-6-luna on tokens per min."}, Rejected),
        (404, "Not Found", NotFound),
        (413, "<html>Too large</html>", Rejected),
        (200, {"message": "Upstream is busy.", "code": 429}, Throttled),
        (200, {"message": "Out of credits.", "code": 402}, Denied),
        (200, {"message": "Flagged.", "code": "invalid_prompt"}, Rejected),
        (200, {"message": "Unreadable.", "code": "invalid_image_format"}, Rejected),
        (200, {"message": "No.", "code": "bio_policy"}, Rejected),
        (200, {"message": "No.", "code": "misalignment_policy_violation"}, Rejected),
        (200, {"message": "No.", "code": "data_residency_mismatch"}, Denied),
        (403, {"message": 'It requires moderation. Your input was flagged for "violence"'}, Rejected),
        (400, {"message": "User location is not supported for the API use."}, Denied),
        (302, "", Rejected),
        (502, None, Unavailable),
    ],
)
def test_an_error_is_classified_by_more_than_its_status(status, error, kind):
    assert type(ErrorReply(status, {"error": error}).classify()) is kind


@pytest.mark.parametrize("status", [408, 504])
def test_a_timeout_at_the_server_may_have_been_billed(status):
    assert ErrorReply(status, "Timed out").classify().maybe_billed


@pytest.mark.parametrize(
    ("status", "message"),
    [(404, "Cannot GET /v1/models/gpt-6-luna"), (401, "Missing scopes: api.model.read")],
)
def test_an_echoed_path_or_a_missing_scope_proves_nothing(status, message):
    assert not ErrorReply(status, message).proves_unusable("gpt-6-luna")


def test_a_wait_of_zero_is_no_hint():
    assert ErrorReply(429, "Slow down.", {"retry-after": "0"}).classify().retry_after is None


def test_a_402_that_says_when_to_retry_is_throttling():
    error = ErrorReply(
        402, {"error": {"message": "Wait for requests to settle."}}, {"retry-after": "3"}
    ).classify()
    assert (type(error), error.retry_after) == (Throttled, 3)


@pytest.mark.parametrize("raw", ["maxItems is refused", '{"error": {"message": "maxItems is refused"}}'])
def test_the_reason_that_a_gateway_passes_on_is_kept(raw):
    error = ErrorReply(400, {"error": {"message": "Provider returned error", "metadata": {"raw": raw}}})
    assert str(error.classify()) == "HTTP 400: Provider returned error: maxItems is refused"


def test_a_page_of_html_becomes_one_short_line():
    message = str(ErrorTranslator(lambda error: None).translate(ErrorReply(502, "<p>Bad\ngateway</p>" * 500)))
    assert message.startswith("HTTP 502: <p>Bad gateway")
    assert len(message) <= 300
