"""Turns a name such as `anthropic/claude-haiku-5-5@low` into a model that can be called.

To add a provider, write its adapter in `adapters/` and give it an entry in `VENDORS`. Nothing here imports
an SDK or needs a key, so a run can be planned and priced without either.
"""

import importlib
import importlib.util
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import urlsplit

from skillbench_providers.errors import Denied
from skillbench_providers.pricing import FREE, Price, Prices
from skillbench_providers.types import Endpoint, Provider

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
LOCAL_SERVER_CONCURRENCY = 4
AGENT_CONCURRENCY = 4


@dataclass(frozen=True)
class Vendor:
    """Describes a provider: its adapter, where its key is, and what it can do."""

    adapter: str | Provider
    """`module.Class` under `adapters` or `agents`, or the user's own object."""
    keys: tuple[str, ...] = ()
    """The variables that may hold the key."""
    key_required: bool = True
    url_variable: str | None = None
    base_url: str | None = None
    """Set for a compatible server, whose address and key we hand to the adapter ourselves."""
    price_table: str | None = None
    free: bool = False
    may_state_cost: bool = True
    """Whether a reply can carry its own bill, which may be higher than our prices give."""
    caches: bool = False
    batches: bool = False
    tools: bool = True
    takes: tuple[str, ...] = ("image/", "application/pdf")
    """How the media types of the attachments that it accepts begin."""
    max_concurrency: int = 256
    """How many calls may be in flight, unless the user sets another number."""
    takes_turns: bool = False
    """Whether the calls in flight share one processor, so that each also waits for the others."""
    extra: tuple[str, str] | None = None
    """The name of the package extra that it needs, and of a module which that extra installs."""
    small_model: str | None = None
    """A cheap model to suggest as a grader."""
    agent: bool = False
    """Whether it is an agent CLI, which has its own tools and does a whole trial in one call."""

    @property
    def key_variable(self) -> str | None:
        """The name of the first key variable that is set."""
        return next((name for name in self.keys if os.environ.get(name)), None)


VENDORS = {
    "anthropic": Vendor(
        "anthropic.Anthropic",
        keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        url_variable="ANTHROPIC_BASE_URL",
        price_table="anthropic",
        may_state_cost=False,
        caches=True,
        batches=True,
        small_model="claude-haiku-5-5",
    ),
    "openai": Vendor(
        "openai.OpenAI",
        keys=("OPENAI_API_KEY",),
        url_variable="OPENAI_BASE_URL",
        price_table="openai",
        may_state_cost=False,
        caches=True,
        batches=True,
        small_model="gpt-6.1-terra",
    ),
    "google": Vendor(
        "google.Google",
        keys=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        url_variable="GOOGLE_GEMINI_BASE_URL",
        price_table="google",
        may_state_cost=False,
        caches=True,
        batches=True,
        small_model="gemini-3.8-flash",
    ),
    "litellm": Vendor("litellm.LiteLLM", price_table="litellm", caches=True, extra=("litellm", "litellm")),
    # Ollama serves one call at a time, so the wait of a second one would be measured as its duration.
    "ollama": Vendor(
        "ollama.Ollama", url_variable="OLLAMA_HOST", free=True, takes=("image/",), max_concurrency=1
    ),
    "local": Vendor(
        "local.Local",
        free=True,
        tools=False,
        takes=(),
        max_concurrency=16,
        takes_turns=True,
        extra=("local", "transformers"),
    ),
    # An agent CLI uses its login before any key, so these name no key.
    "claude-code": Vendor(
        "claude_code.ClaudeCode",
        url_variable="ANTHROPIC_BASE_URL",
        price_table="anthropic",
        max_concurrency=AGENT_CONCURRENCY,
        agent=True,
    ),
    "codex": Vendor(
        "codex.Codex",
        url_variable="OPENAI_BASE_URL",
        price_table="openai",
        takes=("image/",),
        max_concurrency=AGENT_CONCURRENCY,
        agent=True,
    ),
}
BARE_IDS = {"claude-": "anthropic", "gpt-": "openai", "gemini-": "google"}
OPENAI_IDS = re.compile(r"gpt-(?!oss)|o\d|chatgpt-|codex-|ft:")


def compatible(base_url: str, *, keys: tuple[str, ...] = (), max_concurrency: int | None = None) -> Vendor:
    """Describe a server that speaks Chat Completions."""
    return Vendor(
        "chat.Chat",
        keys=keys or (key_variable(base_url),),
        key_required=False,
        base_url=base_url,
        max_concurrency=max_concurrency
        or (LOCAL_SERVER_CONCURRENCY if is_nearby(base_url) else Vendor.max_concurrency),
    )


def is_nearby(base_url: str) -> bool:
    """Tell whether an address is on this machine."""
    return urlsplit(base_url).hostname in ("localhost", "127.0.0.1", "::1")


def key_variable(base_url: str) -> str:
    """Return the name of the one variable whose key may be sent to this server.

    The name is spelt from the host, and no two hosts share a spelling. So a settings file, whoever wrote
    it, can send a key only to the host for which the user set it.
    """
    host = urlsplit(base_url).netloc.upper()
    spelling = {".": "_", "-": "__", ":": "_"}
    return "SKILLBENCH_KEY_" + re.sub(r"[^A-Z0-9]", lambda m: spelling.get(m[0], f"x{ord(m[0]):x}x"), host)


@dataclass(frozen=True)
class Model:
    """One model of one provider, with the reasoning effort to ask of it."""

    provider: str
    id: str
    effort: str | None
    vendor: Vendor = field(compare=False, repr=False)
    prices: Prices = field(compare=False, repr=False)

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.id}" + (f"@{self.effort}" if self.effort else "")

    @property
    def address(self) -> str | None:
        """Where calls go, if not to the vendor's own host."""
        return self.vendor.base_url or os.environ.get(self.vendor.url_variable or "") or None

    @cached_property
    def payer(self) -> str:
        """Who pays for the calls, in words for the user."""
        if self.vendor.agent and (payer := getattr(self.connect(), "payer", None)):
            return str(payer)
        if self.vendor.free:
            return "free, on your hardware"
        host = urlsplit(self.address or "").netloc.rpartition("@")[2]
        key = (
            f"the key in {self.vendor.key_variable}"
            if self.vendor.key_variable
            else "its own credentials, if any"
        )
        return f"billed to {key}" + (f", at {host}" if host else "")

    @property
    def lacks_key(self) -> bool:
        return bool(self.vendor.keys) and self.vendor.key_required and not self.vendor.key_variable

    def connect(self) -> Provider:
        """Import and build the adapter. Raise `Denied` if a key or an extra is missing."""
        adapter = self.vendor.adapter
        extra = self.vendor.extra
        if not isinstance(adapter, str):
            return adapter
        if self.lacks_key:
            raise Denied(f"there is no key. Set {self.vendor.keys[0]}.")
        if extra and not importlib.util.find_spec(extra[1]):
            raise Denied(f'it needs an extra. In a clone of skillbench, run: pip install ".[{extra[0]}]"')
        module, _, name = adapter.partition(".")
        package = "agents" if self.vendor.agent else "adapters"
        build = getattr(importlib.import_module(f"skillbench_providers.{package}.{module}"), name)
        key = (
            os.environ[self.vendor.key_variable]
            if self.vendor.base_url and self.vendor.key_variable
            else None
        )
        provider: Provider = build(Endpoint(self.vendor.base_url, key))
        return provider


@dataclass(frozen=True)
class Catalog:
    """The built-in vendors, with the user's own and the user's prices."""

    vendors: Mapping[str, Vendor] = field(default_factory=dict)
    prices: Mapping[str, Price] = field(default_factory=dict)

    def find(self, name: str) -> Model:
        """Return the model with this name, or raise a `LookupError` that says how to write one."""
        vendors = {**VENDORS, **self.vendors}
        provider, model_id, effort = _split(name)
        if provider not in vendors or not model_id:
            raise LookupError(f"Write {name!r} as provider/model, with one of: {', '.join(vendors)}.")
        vendor = vendors[provider]
        url = os.environ.get("OPENAI_BASE_URL")
        if vendor is VENDORS["openai"] and url and not OPENAI_IDS.match(model_id):
            # A server for another maker's model rarely has the Responses API.
            vendor = compatible(url, keys=vendor.keys)
        price = self.prices.get(f"{provider}/{model_id}") or self.prices.get(model_id)
        prices = Prices(model_id, vendor.price_table, vendor.base_url, FREE if vendor.free else None)
        return Model(provider, model_id, effort, vendor, replace(prices, fixed=price or prices.fixed))


def _split(name: str) -> tuple[str, str, str | None]:
    rest, _, effort = name.strip().rpartition("@")
    if effort not in EFFORTS:
        rest, effort = name.strip(), ""
    provider, slash, model_id = rest.partition("/")
    if not slash:
        provider = next((vendor for start, vendor in BARE_IDS.items() if rest.startswith(start)), "")
        model_id = rest
    return provider, model_id, effort or None
