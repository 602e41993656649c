"""The adapter for any server that speaks Chat Completions, such as OpenRouter, vLLM or llama.cpp."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from typing import Any

import httpx2
import openai

from skillbench_providers.adapters import chat_format, sockets
from skillbench_providers.adapters.encoding import versioned
from skillbench_providers.adapters.headers import pause_seconds
from skillbench_providers.adapters.openai import TIMEOUT, base_url, read_error, stream_timeout
from skillbench_providers.adapters.translation import ErrorTranslator
from skillbench_providers.errors import Rejected
from skillbench_providers.types import Endpoint, JsonObject, Reply, Request

_WANTS_NEWER_NAME = re.compile(
    r"max_tokens.*(not supported|unsupported|deprecated).*max_completion_tokens"
    r"|(unsupported|unrecognized|unknown) [\w ]+: '?max_tokens",
    re.IGNORECASE,
)
_LIMIT_TOO_HIGH = re.compile(
    r"maximum context length|max_model_len"
    r"|max_\w*tokens.*(too large|less than|greater than|at most|exceed|range|<=)",
    re.IGNORECASE,
)


class _ThirdPartyClient(openai.AsyncOpenAI):
    """Sends none of the headers that the SDK takes from the environment. Those are meant for OpenAI."""

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
        }


class Chat:
    """Calls a compatible server, and sends it nothing that is meant for OpenAI."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._errors = ErrorTranslator(read_error, keys=[endpoint.api_key])
        self._client = _ThirdPartyClient(
            # Given None, the SDK would send OPENAI_API_KEY.
            api_key=endpoint.api_key or "none",
            base_url=base_url(endpoint),
            max_retries=0,
            timeout=TIMEOUT,
            http_client=sockets.with_keep_alive(
                openai.DefaultAioHttpClient(event_hooks={"response": [self._recognise_server]})
            ),
        )
        self._headers = {} if endpoint.api_key else {"Authorization": openai.omit}
        self._completions = self._client.chat.completions.with_raw_response
        self._limit_parameter = "max_tokens"
        self._is_llama_cpp = False
        self._fingerprints: dict[str, str | None] = {}

    async def _recognise_server(self, response: httpx2.Response) -> None:
        """Note whether the server is llama.cpp. It says so in every response, even to `check`."""
        self._is_llama_cpp |= response.headers.get("server") == "llama.cpp"

    async def complete(self, request: Request) -> Reply:
        # Servers disagree on the token limit, and tell us only by rejecting a request, which is free.
        parameter = self._limit_parameter
        try:
            return await self._complete(request, {parameter: request.max_tokens})
        except Rejected as error:
            if parameter == "max_tokens" and _WANTS_NEWER_NAME.search(str(error)):
                self._limit_parameter = "max_completion_tokens"
                return await self.complete(request)
            if _LIMIT_TOO_HIGH.search(str(error)):
                # The server cannot write as much as we allow, so its own limit is enough.
                return await self._complete(request, {})
            raise

    async def _complete(self, request: Request, limit: Mapping[str, int]) -> Reply:
        arguments = chat_format.body(request, for_llama_cpp=self._is_llama_cpp)
        del arguments["max_tokens"]
        arguments |= {**limit, "extra_headers": self._headers}
        with self._errors.translating():
            if request.on_begin:
                completion, headers = await self._stream(arguments, request.on_begin)
            else:
                response = (await self._completions.create(**arguments)).http_response
                completion, headers = response.json(), response.headers
            if self._is_llama_cpp:
                name = completion.get("model") or request.model
                completion["model"] = versioned(name, await self._fingerprint(name))
            return chat_format.reply(completion, pause_seconds(headers))

    async def _fingerprint(self, model: str) -> str | None:
        """Hash what llama.cpp tells of a model's weights, such as their size. It gives no digest of them."""
        if model not in self._fingerprints:
            listing = await self._errors.look_up(
                model, lambda: self._client.models.list(extra_headers=self._headers)
            )
            for entry in listing.data if listing else ():
                meta: Any = entry.to_dict().get("meta") or {}
                weights = [meta.get(name) for name in ("n_params", "size", "n_vocab", "ftype")]
                if entry.id == model and meta:
                    self._fingerprints[model] = hashlib.sha256(json.dumps(weights).encode()).hexdigest()
        return self._fingerprints.setdefault(model, None)

    async def _stream(
        self, arguments: JsonObject, on_begin: Callable[[], None]
    ) -> tuple[JsonObject, Mapping[str, str]]:
        response = await self._completions.create(
            **arguments, stream=True, stream_options={"include_usage": True}, timeout=stream_timeout()
        )
        chunks: list[JsonObject] = []
        async with response.parse(to=openai.AsyncStream[JsonObject]) as stream:
            async for chunk in stream:
                if not chunks:
                    on_begin()
                chunks.append(chunk)
        return chat_format.assemble(chunks), response.headers

    async def check(self, model: str) -> None:
        await self._errors.look_up(
            model, lambda: self._client.models.retrieve(model, extra_headers=self._headers)
        )

    async def aclose(self) -> None:
        await self._client.close()
