"""Any server that speaks Chat Completions: OpenRouter, vLLM, llama.cpp and the like."""

from collections.abc import Callable

import openai

from skillbench_providers.adapters import chat_format
from skillbench_providers.adapters.headers import rest_seconds
from skillbench_providers.adapters.openai import TIMEOUT, base_url, read_error
from skillbench_providers.adapters.translation import ErrorTranslator
from skillbench_providers.types import Endpoint, JsonObject, Reply, Request


class _DiscreetClient(openai.AsyncOpenAI):
    """Sends none of the headers that the SDK takes from the environment. Those are meant for OpenAI."""

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
        }


class Chat:
    def __init__(self, endpoint: Endpoint) -> None:
        self._errors = ErrorTranslator(read_error, keys=[endpoint.api_key])
        self._client = _DiscreetClient(
            # Given None, the SDK would send OPENAI_API_KEY.
            api_key=endpoint.api_key or "none",
            base_url=base_url(endpoint),
            max_retries=0,
            timeout=TIMEOUT,
            http_client=openai.DefaultAioHttpClient(),
        )
        self._headers = {} if endpoint.api_key else {"Authorization": openai.omit}
        self._completions = self._client.chat.completions.with_raw_response

    async def complete(self, request: Request) -> Reply:
        arguments: JsonObject = chat_format.body(request) | {"extra_headers": self._headers}
        with self._errors.translating():
            if request.on_begin:
                return await self._stream(arguments, request.on_begin)
            response = (await self._completions.create(**arguments)).http_response
            return chat_format.reply(response.json(), rest_seconds(response.headers))

    async def _stream(self, arguments: JsonObject, on_begin: Callable[[], None]) -> Reply:
        response = await self._completions.create(
            **arguments, stream=True, stream_options={"include_usage": True}
        )
        chunks: list[JsonObject] = []
        async with response.parse(to=openai.AsyncStream[JsonObject]) as stream:
            async for chunk in stream:
                if not chunks:
                    on_begin()
                chunks.append(chunk)
        return chat_format.reply(chat_format.assemble(chunks), rest_seconds(response.headers))

    async def check(self, model: str) -> None:
        await self._errors.look_up(
            model, lambda: self._client.models.retrieve(model, extra_headers=self._headers)
        )

    async def aclose(self) -> None:
        await self._client.close()
