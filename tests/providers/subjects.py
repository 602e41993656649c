"""The adapters under test, each with a model that suits it."""

from dataclasses import dataclass

import pytest

from skillbench_providers.errors import ProviderError
from skillbench_providers.types import Limits, Provider, Request

ADAPTERS = {
    "anthropic": ("Anthropic", "claude-sonnet-4-6"),
    "openai": ("OpenAI", "gpt-6.1-terra"),
    "chat": ("Chat", "gpt-6-luna"),
    "google": ("Google", "gemini-3.8-flash"),
    "litellm": ("LiteLLM", "anthropic/claude-sonnet-4-6"),
    "ollama": ("Ollama", "llama3.2:1b"),
}
SKILL = "rule " * 4000
"""5,000 tokens: enough for any model to cache."""


def record(**properties):
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


MARK = record(
    id={"type": "string", "enum": ["a", "b"]}, score={"type": "integer", "minimum": 0, "maximum": 10}
)
SCHEMA = record(marks={"type": "array", "items": MARK, "minItems": 2, "maxItems": 2})


@dataclass
class Subject:
    name: str
    adapter: Provider
    model: str

    def request(self, later=(), **fields):
        request = Request.of(**{"model": self.model, "prompt": "Hello", "max_tokens": 1000} | fields)
        return request.followed_by(*later)

    async def ask(self, **fields):
        return await self.adapter.complete(self.request(**fields))

    async def failure(self, **fields):
        with pytest.raises(ProviderError) as raised:
            await self.ask(**fields)
        return raised.value

    async def check(self):
        return (await self.adapter.check(self.model) or Limits()).context_window


def only(*names):
    return pytest.mark.parametrize("subject", names, indirect=True)


def every_but(*names):
    return only(*(name for name in ADAPTERS if name not in names))


every = every_but()
