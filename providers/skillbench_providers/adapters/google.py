"""The adapter for Gemini, through generateContent."""

import asyncio
import json
import os
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from functools import cached_property

from google import genai
from google.genai import errors, types

from skillbench_providers.adapters import gemini_format, sockets
from skillbench_providers.adapters.failures import ErrorReply, unfinished
from skillbench_providers.adapters.translation import ErrorTranslator, checked_url
from skillbench_providers.errors import BatchFailed
from skillbench_providers.types import Endpoint, JsonObject, Limits, Reply, Request, Submission

_MAX_STREAM_LINE_BYTES = 2**22
_ENDED = ("SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED")
_HTTP_STATUS_BY_RPC_CODE = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 16: 401}


class Google:
    """Calls Gemini, live or in batches."""

    def __init__(self, endpoint: Endpoint) -> None:
        key = endpoint.api_key or os.environ.get("GOOGLE_API_KEY") or os.environ.get("GEMINI_API_KEY")
        url = endpoint.base_url or os.environ.get("GOOGLE_GEMINI_BASE_URL")
        self._errors = ErrorTranslator(_read_error, keys=[key], missing_key=None if key else "GEMINI_API_KEY")
        self._key = key or "missing"  # That is never sent: the translator denies every call first.
        self._url = checked_url(url) if url else None
        self._resources = AsyncExitStack()

    @cached_property
    def _api(self) -> genai.client.AsyncClient:
        """Build the SDK's client on first use, since an aiohttp session needs a running event loop."""
        session = sockets.keep_alive_session(trust_env=True, read_bufsize=_MAX_STREAM_LINE_BYTES)
        self._resources.push_async_callback(session.close)
        client = genai.Client(
            api_key=self._key,
            # Otherwise a variable could move the bill to a Cloud project that the plan does not name.
            vertexai=False,
            http_options=types.HttpOptions(
                base_url=self._url,
                # Left unset, this lets the SDK resend once after a dropped connection.
                retry_options=types.HttpRetryOptions(attempts=1),
                aiohttp_client=session,
            ),
        )
        self._resources.callback(client.close)
        self._resources.push_async_callback(client.aio.aclose)
        return client.aio

    async def complete(self, request: Request) -> Reply:
        contents = gemini_format.contents(request)
        config = gemini_format.config(request)
        with self._errors.translating():
            if request.on_begin:
                return await self._stream(request.model, contents, config, request.on_begin)
            whole = await self._api.models.generate_content(
                model=request.model, contents=contents, config=config
            )
            return gemini_format.reply([whole])

    async def _stream(
        self,
        model: str,
        contents: list[types.Content],
        config: types.GenerateContentConfig,
        on_begin: Callable[[], None],
    ) -> Reply:
        chunks: list[types.GenerateContentResponse] = []
        stream = await self._api.models.generate_content_stream(model=model, contents=contents, config=config)
        # The idle time-out starts at the first chunk, since Gemini sends nothing while it thinks.
        async with asyncio.timeout(None) as idle:
            async for chunk in stream:
                if not chunks:
                    on_begin()
                chunks.append(chunk)
                idle.reschedule(asyncio.get_running_loop().time() + sockets.STREAM_IDLE_SECONDS)
        return gemini_format.reply(chunks, streamed=True)

    async def check(self, model: str) -> Limits:
        info = await self._errors.look_up(model, lambda: self._api.models.get(model=model))
        info = info or types.Model()
        return Limits(info.input_token_limit, info.output_token_limit, lacks_efforts=frozenset({"max"}))

    async def submit(self, requests: Mapping[str, Request], label: str = "") -> str:
        model = next(iter(requests.values())).model
        items = [
            types.InlinedRequest(
                contents=gemini_format.contents(request),
                config=gemini_format.config(request),
                metadata={"key": key},
            )
            for key, request in requests.items()
        ]
        with self._errors.translating():
            job = await self._api.batches.create(
                model=model, src=items, config={"display_name": f"skillbench-{label}"}
            )
            if not job.name:
                raise unfinished()
            return job.name

    async def find(self, submission: Submission) -> list[str]:
        with self._errors.translating():
            response = await self._api._api_client.async_request("get", "batches?pageSize=100", {})
            return [
                operation["name"]
                for operation in json.loads(response.body or "").get("operations", ())
                if operation["metadata"].get("displayName") == f"skillbench-{submission.label}"
            ]

    async def collect(self, batch_id: str) -> Mapping[str, Reply | Exception] | None:
        with self._errors.translating():
            # Not `batches.get`: it raises on the details of one item's error, and so loses every reply.
            response = await self._api._api_client.async_request("get", batch_id, {})
            operation = json.loads(response.body or "")
            job = operation["metadata"]
            if not job["state"].endswith(_ENDED):
                return None
            items = job.get("output", {}).get("inlinedResponses", {}).get("inlinedResponses", ())
            if job["state"].endswith("FAILED") and not items:
                # Polling this job again cannot help, even if its error code suggests an outage.
                raise BatchFailed(ErrorReply(None, operation.get("error") or job.get("error")).reason)
            return {item["metadata"]["key"]: self._errors.outcome(_batch_item, item) for item in items}

    async def aclose(self) -> None:
        await self._resources.aclose()


def _read_error(error: Exception) -> ErrorReply | None:
    if not isinstance(error, errors.APIError):
        return None
    # An error inside a stream comes with the SDK's own wrapper, which has no URL, in place of the response.
    status = error.code if hasattr(error.response, "url") else 200
    return ErrorReply(status, error.details, getattr(error.response, "headers", None))


def _batch_item(item: JsonObject) -> Reply:
    if error := item.get("error"):
        raise ErrorReply(_HTTP_STATUS_BY_RPC_CODE.get(error.get("code"), 500), error)
    return gemini_format.reply(
        [types.GenerateContentResponse._from_response(response=item["response"], kwargs={})]
    )
