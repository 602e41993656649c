"""The adapter for every other provider, through litellm.

litellm makes up stop reasons, token counts and costs where a provider gives none. Those are dropped.
"""

import os
import re
import warnings
from collections.abc import Callable
from typing import Any

import httpx

from skillbench_providers.adapters import chat_format, sockets
from skillbench_providers.adapters.encoding import cache_control, given
from skillbench_providers.adapters.failures import BLOCK_REASONS, ErrorReply, unfinished
from skillbench_providers.adapters.headers import pause_seconds
from skillbench_providers.adapters.translation import ErrorTranslator, causes
from skillbench_providers.errors import Denied
from skillbench_providers.types import Endpoint, JsonObject, Limits, Reply, Request

# As it is imported, litellm would fetch tables from GitHub and load whatever .env file it finds.
os.environ["LITELLM_OFFLINE_MODE"] = "true"
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
os.environ["LITELLM_MODE"] = "PRODUCTION"
os.environ.setdefault("AIOHTTP_SO_KEEPALIVE", "True")

import litellm

litellm.suppress_debug_info = True  # It prints to standard output, which may be carrying JSON.
litellm.disable_hf_tokenizer_download = True
warnings.filterwarnings("ignore", message=".* using the `ReadOnly` qualifier")  # About litellm's own types.

_NO_TIMEOUT = 86_400
"""litellm takes None for its default of ten minutes."""
_SIGN_IN_WITHOUT_A_KEY = ("azure", "github_copilot/", "chatgpt/")
# litellm reports a block as "content_filter" or even as "stop", so read the provider's own reason.
_STOP_REASON = re.compile(r'"(?:stop|finish|native_finish)_?reason":\s*"(\w+)"', re.IGNORECASE)
_BLOCK_CATEGORY = re.compile(r'"(?:stop_details":\s*{[^{}]*"category|blockReason)":\s*"(\w+)"')
# litellm reports every one of these as "stop".
_GARBLED = re.compile(
    r'"(stop|finish|native_finish)_?reason":\s*"\w*(error|failed|malformed|unexpected|too_many|missing)\w*"',
    re.IGNORECASE,
)


class LiteLLM:
    """Calls any model that litellm has a route for."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._connection = given(api_base=endpoint.base_url, api_key=endpoint.api_key)
        self._errors = ErrorTranslator(
            _read_error, keys=[endpoint.api_key], other_keys=_keys_in_environment()
        )

    async def complete(self, request: Request) -> Reply:
        arguments = _body(request) | self._connection | {"max_retries": 0, "timeout": _NO_TIMEOUT}
        with self._errors.translating():
            # In a stream, litellm loses a provider's notice that the reply broke its schema.
            if request.on_begin and not request.json_schema:
                return await _streamed(arguments, request.on_begin)
            reply = await _whole(arguments)
            if request.on_begin:
                request.on_begin()
            return reply

    async def check(self, model: str) -> Limits:
        """Check the route and the key offline, since no look-up works on every route."""
        if model.startswith(_SIGN_IN_WITHOUT_A_KEY):
            return _limits(model)
        try:
            litellm.get_llm_provider(model, **self._connection)
        except Exception:
            raise Denied(f"litellm has no route for {model}. Write it as litellm/provider/model") from None
        missing = litellm.validate_environment(model, **self._connection)["missing_keys"]
        # The other variables that it lists have defaults, or a cloud's own sign-in stands in for them.
        if keys := [name for name in missing if name.endswith("_API_KEY")]:
            raise Denied(f"No API key: set {' or '.join(keys)}")
        return _limits(model)

    async def aclose(self) -> None:
        await litellm.close_litellm_async_clients()  # type: ignore[attr-defined, no-untyped-call]


def _limits(model: str) -> Limits:
    """Read a model's limits from litellm's table. `get_model_info` would use the network."""
    route, _, bare = model.partition("/")
    entry = litellm.model_cost.get(model)
    # Another host of the same model may have another limit.
    if not entry and litellm.model_cost.get(bare, {}).get("litellm_provider", "").startswith(route):
        entry = litellm.model_cost[bare]
    return Limits(output_tokens=(entry or {}).get("max_output_tokens"))


def _keys_in_environment() -> list[str]:
    return [value.strip() for name, value in os.environ.items() if name.endswith(("_KEY", "_TOKEN"))]


def _read_error(error: Exception) -> ErrorReply | None:
    """Find the server's own reply among an error's causes. litellm gives even a lost connection a status."""
    for cause in causes(error):
        if isinstance(cause, httpx.HTTPStatusError):
            response = cause.response
            # The body of a stream that was refused may be unread.
            body = response.text if hasattr(response, "_content") else str(error)
            return ErrorReply(response.status_code, body, response.headers)
    # What litellm itself refuses to send. Its 408 and 422 stand for a reply that was lost or unreadable.
    status = getattr(error, "status_code", None)
    return ErrorReply(status, str(error)) if status in (400, 401, 403, 404, 429) else None


def _body(request: Request) -> JsonObject:
    body = chat_format.body(request)
    # Only Claude needs marks. Given one for Gemini, litellm would create a cache that costs rent.
    if request.cache and "claude" in request.model:
        messages = body["messages"]
        mark = cache_control(request)
        if request.system:
            messages[0]["content"] = [chat_format.text_part(request.system) | mark]
        if request.turn:
            content = messages[-1]["content"]
            end = content[-1] if isinstance(content, list) else messages[-1]
            end |= mark
    return body


async def _whole(arguments: JsonObject) -> Reply:
    seen: JsonObject = {}
    response = await litellm.acompletion(**arguments, logger_fn=seen.update)
    completion = response.model_dump(exclude_none=True)
    return _reply(
        completion, response, raw_json=f"{seen.get('original_response')}{response.model_dump_json()}"
    )


async def _streamed(arguments: JsonObject, on_begin: Callable[[], None]) -> Reply:
    arguments = arguments | {"timeout": sockets.STREAM_IDLE_SECONDS}
    stream = await litellm.acompletion(**arguments, stream=True, stream_options={"include_usage": True})
    chunks: list[Any] = []
    async for chunk in stream:
        if not chunks:
            on_begin()
        chunks.append(chunk)
    # Where the provider sent no stop reason or no token counts, litellm makes them up.
    ended = stream.received_finish_reason or stream.intermittent_finish_reason
    counted = any(getattr(chunk, "usage", None) for chunk in stream.chunks)
    if not ended or (response := litellm.stream_chunk_builder(chunks)) is None:
        raise unfinished()
    completion = response.model_dump(exclude_none=True)
    # A stream's cost comes from litellm's table, and its model is the one that we asked for.
    usage = completion["usage"] | {"cost": None} if counted else None
    completion |= {"usage": usage, "model": chunks[-1]._hidden_params.get("provider_response_model")}
    return _reply(completion, stream, raw_json="".join(chunk.model_dump_json() for chunk in chunks[-3:]))


def _reply(completion: JsonObject, response: Any, raw_json: str) -> Reply:
    headers = response._hidden_params.get("additional_headers") or {}
    own_headers = {name.removeprefix("llm_provider-"): str(value) for name, value in headers.items()}
    reply = chat_format.reply(completion, pause_seconds(own_headers))
    blocks = _BLOCK_CATEGORY.findall(raw_json)
    blocks += [reason for reason in _STOP_REASON.findall(raw_json) if reason.lower() in BLOCK_REASONS]
    if blocks:
        reason = next((block for block in blocks if block != "content_filter"), "content_filter")
        blocked = {"stop": "refused", "block_reason": reason, "tool_calls": (), "turn": None}
        return reply.model_copy(update=blocked)
    if reply.stop == "done" and _GARBLED.search(raw_json):
        return reply.model_copy(update={"stop": "garbled"})
    return reply
