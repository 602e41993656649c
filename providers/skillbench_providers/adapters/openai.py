"""The adapter for OpenAI's own models, through the Responses API."""

import json
import os
from collections.abc import Callable, Mapping

import openai
from openai.types import BatchError

from skillbench_providers.adapters import responses_format, sockets
from skillbench_providers.adapters.failures import ErrorReply, unfinished
from skillbench_providers.adapters.headers import pause_seconds
from skillbench_providers.adapters.translation import ErrorTranslator, checked_url
from skillbench_providers.errors import BatchFailed, QueueFull
from skillbench_providers.types import Endpoint, JsonObject, Reply, Request, Submission

TIMEOUT = openai.Timeout(None, connect=sockets.CONNECT_SECONDS)
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_EVENTS_BEFORE_THE_MODEL_RUNS = ("response.created", "response.queued", "response.in_progress", "keepalive")


class OpenAI:
    """Calls OpenAI, live or in batches."""

    def __init__(self, endpoint: Endpoint) -> None:
        key = endpoint.api_key or os.environ.get("OPENAI_API_KEY")
        self._errors = ErrorTranslator(read_error, keys=[key], missing_key=None if key else "OPENAI_API_KEY")
        self._client = openai.AsyncOpenAI(
            api_key=key or "missing",  # Never sent: the translator denies every call first.
            base_url=base_url(endpoint),
            max_retries=0,
            timeout=TIMEOUT,
            http_client=sockets.with_keep_alive(openai.DefaultAioHttpClient()),
        )
        # The SDK imports this on first use, which would count as the first answer's time.
        self._responses = self._client.responses.with_raw_response

    async def complete(self, request: Request) -> Reply:
        body = responses_format.body(request)
        with self._errors.translating():
            if request.on_begin:
                return await self._stream(body, request.on_begin)
            response = (await self._responses.create(**body)).http_response
            return _reply(body, response.json(), response.headers)

    async def _stream(self, body: JsonObject, on_begin: Callable[[], None]) -> Reply:
        response = await self._responses.create(**body, stream=True, timeout=stream_timeout())
        begun = False
        async with response.parse(to=openai.AsyncStream[JsonObject]) as events:
            async for event in events:
                if event["type"] == "error":
                    raise ErrorReply(200, event)
                if not begun and event["type"] not in _EVENTS_BEFORE_THE_MODEL_RUNS:
                    begun = True
                    on_begin()
                if event["type"] in _LAST_EVENTS:
                    return _reply(body, event["response"], response.headers)
        raise unfinished()

    async def check(self, model: str) -> None:
        await self._errors.look_up(model, lambda: self._client.models.retrieve(model))

    async def submit(self, requests: Mapping[str, Request], label: str = "") -> str:
        lines = [
            {
                "custom_id": key,
                "method": "POST",
                "url": "/v1/responses",
                "body": responses_format.body(request),
            }
            for key, request in requests.items()
        ]
        upload = ("batch.jsonl", "\n".join(map(json.dumps, lines)).encode())
        with self._errors.translating():
            file = await self._client.files.create(file=upload, purpose="batch")
            batch = await self._client.batches.create(
                input_file_id=file.id,
                endpoint="/v1/responses",
                completion_window="24h",
                metadata={"skillbench": label},
            )
            return batch.id

    async def find(self, submission: Submission) -> list[str]:
        with self._errors.translating():
            recent = await self._client.batches.list(limit=100)
            return [each.id for each in recent.data if each.metadata == {"skillbench": submission.label}]

    async def collect(self, batch_id: str) -> Mapping[str, Reply | Exception] | None:
        with self._errors.translating():
            batch = await self._client.batches.retrieve(batch_id)
            if batch.status == "failed":
                reason = batch.errors.data[0] if batch.errors and batch.errors.data else BatchError()
                kind = QueueFull if reason.code == "token_limit_exceeded" else BatchFailed
                raise kind(reason.message or "The batch failed")
            if batch.status not in ("completed", "expired", "cancelled"):
                return None
            items = []
            for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
                file = await self._client.files.content(file_id)
                items += [json.loads(line) for line in file.content.splitlines() if line]
            # An item that expired has no response.
            return {item["custom_id"]: self._outcome(item["response"]) for item in items if item["response"]}

    def _outcome(self, response: JsonObject) -> Reply | Exception:
        if response["status_code"] != 200:
            return self._errors.translate(ErrorReply(response["status_code"], response["body"]))
        return self._errors.outcome(responses_format.reply, response["body"])

    async def aclose(self) -> None:
        await self._client.close()


def _reply(body: JsonObject, response: JsonObject, headers: Mapping[str, str]) -> Reply:
    # A gateway may not repeat the format that was asked for, as OpenAI does.
    return responses_format.reply(response | {"text": body.get("text")}, pause_seconds(headers))


def stream_timeout() -> openai.Timeout:
    """Return the time-outs of a streamed call."""
    return openai.Timeout(sockets.STREAM_IDLE_SECONDS, connect=sockets.CONNECT_SECONDS)


def base_url(endpoint: Endpoint) -> str:
    """Return the endpoint's address, else the one in the environment, else OpenAI's own."""
    return checked_url(endpoint.base_url or os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1")


def read_error(error: Exception) -> ErrorReply | None:
    """Return the server's reply from one of the SDK's exceptions, if it holds one."""
    if isinstance(error, openai.APIStatusError):
        return ErrorReply(error.status_code, error.body, error.response.headers)
    if isinstance(error, openai.APIError) and error.body:
        return ErrorReply(200, error.body)
    return None
