"""The one way to call a model: look in the journal, and pay only for what is not there."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from skillbench_providers.batch import Stub
from skillbench_providers.catalog import Model
from skillbench_providers.errors import Stopped
from skillbench_providers.journal import Entry, Journal
from skillbench_providers.pricing import likely_input_tokens
from skillbench_providers.spend import Spend
from skillbench_providers.switchboard import Switchboard
from skillbench_providers.turnstile import Rank
from skillbench_providers.types import Reply, Request


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()


def key_of(model: Model, request: Request, draw: str) -> str:
    """Identical requests share a reply, unless they are different draws."""
    rest = request.model_dump_json(exclude={"system"}, exclude_defaults=True)
    return digest(model.name, model.address, _system_digest(request.system), rest, draw)


# A skill is most of each request, and the same in hundreds of them.
_system_digest = lru_cache(maxsize=256)(digest)


def topic_of(request: Request) -> str:
    """Calls on one topic have replies of about one length, even after the system prompt is edited."""
    return digest(request.prompt, bool(request.system), bool(request.tools))[:16]


@dataclass(frozen=True)
class Receipt:
    key: str
    reply: Reply
    seconds: float | None
    list_usd: float | None
    billed_usd: float | None
    """0 when reused."""
    reused: bool
    """Another iteration, or an identical call in this one, paid for it."""


@dataclass
class Caller:
    """Makes calls on one account of one journal."""

    board: Switchboard
    journal: Journal
    account: str
    epoch: int
    stopped: Stopped | None = None
    """Why a call was turned away, if one was."""
    _halted: bool = False
    _payers: dict[str, Rank] = field(default_factory=dict)

    @property
    def spend(self) -> Spend:
        """All that this account was billed, by earlier commands too."""
        return Spend.of(self.journal.bills(self.account))

    def halt(self, reason: Stopped) -> None:
        """Buy nothing more on this account."""
        self.stopped, self._halted = reason, True

    def tab(self, model: Model, stage: str, rank: Rank = (), *, served: str | None = None) -> "Tab":
        return Tab(self, model, stage, rank, served)

    async def call(self, tab: "Tab", request: Request, draw: str) -> Receipt:
        key = key_of(tab.model, request, draw)
        async with self.journal.lock(key):
            entry = self.journal.find(key, self.epoch, tab.served) or await self._buy(tab, request, key)
        return self.receipt(tab, entry)

    def receipt(self, tab: "Tab", entry: Entry) -> Receipt:
        reused = entry.account != self.account or self._payers.setdefault(entry.key, tab.rank) != tab.rank
        reply = Reply.model_validate_json(entry.reply)
        list_usd = tab.model.tariff.list_price(reply.usage, served=reply.model)
        return Receipt(entry.key, reply, entry.seconds, list_usd, 0.0 if reused else entry.billed_usd, reused)

    async def _buy(self, tab: "Tab", request: Request, key: str) -> Entry:
        if self._halted:
            raise Stopped(str(self.stopped))
        model, stub = tab.model, Stub(self.journal, key, self.epoch)
        addressed = request.model_copy(update={"model": model.id, "effort": model.effort})
        try:
            purchase = await self.board.buy(model, addressed, tab.stage, tab.rank, stub)
        except Stopped as reason:
            self.stopped = self.stopped or reason
            raise
        usage = purchase.reply.usage
        entry = Entry(
            key=key,
            epoch=self.epoch,
            account=self.account,
            stage=tab.stage,
            model=model.name,
            served=purchase.reply.model,
            reply=purchase.reply.model_dump_json(exclude_defaults=True),
            seconds=purchase.seconds,
            billed_usd=purchase.billed_usd,
            topic=topic_of(request),
            guessed_tokens=likely_input_tokens(request) or 1,
            input_tokens=usage.input_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            turn=len(request.exchanges),
        )
        self.journal.add(entry)
        if purchase.seconds is None:
            stub.note(None)
        return entry


@dataclass
class Tab:
    """The calls for one piece of work, such as grading one answer, and their receipts."""

    caller: Caller
    model: Model
    stage: str
    rank: Rank
    served: str | None
    """Reuse only what this version of the model wrote."""
    receipts: list[Receipt] = field(default_factory=list)
    first_prompt: str | None = None

    async def call(self, request: Request, draw: str = "") -> Reply:
        """Raises a `ProviderError` when there is no reply."""
        self.first_prompt = self.first_prompt or request.prompt
        self.receipts.append(await self.caller.call(self, request, draw))
        return self.receipts[-1].reply

    def recall(self, keys: Sequence[str]) -> Reply | None:
        """Put earlier calls on the tab, and return the last reply. None unless the journal has them all."""
        found = [self.caller.journal.find(key, self.caller.epoch, self.served) for key in keys]
        if None in found:
            return None
        self.receipts += [self.caller.receipt(self, entry) for entry in found if entry]
        return self.receipts[-1].reply
