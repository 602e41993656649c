"""The one way to call a model: look in the journal, and pay only for what is not there."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from skillbench_providers.batch import BatchHandle
from skillbench_providers.catalog import Model
from skillbench_providers.errors import Stopped
from skillbench_providers.journal import Journal, JournalEntry
from skillbench_providers.keys import call_key, topic_key
from skillbench_providers.pool import ConnectionPool
from skillbench_providers.pricing import likely_input_tokens
from skillbench_providers.priority import Priority
from skillbench_providers.spend import Spend
from skillbench_providers.types import Reply, Request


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

    board: ConnectionPool
    journal: Journal
    account: str
    epoch: int
    stopped: Stopped | None = None
    """Why a call was turned away, if one was."""
    _halted: bool = False
    _payers: dict[str, Priority] = field(default_factory=dict)

    @property
    def spend(self) -> Spend:
        """All that this account was billed, by earlier commands too."""
        return Spend.of(self.journal.bills(self.account))

    def halt(self, reason: Stopped) -> None:
        """Buy nothing more on this account."""
        self.stopped, self._halted = reason, True

    def tab(
        self, model: Model, stage: str, priority: Priority = (), *, served: str | None = None
    ) -> "ModelClient":
        return ModelClient(self, model, stage, priority, served)

    async def call(self, tab: "ModelClient", request: Request, draw: str) -> Receipt:
        key = call_key(tab.model, request, draw)
        async with self.journal.lock(key):
            entry = self.journal.find(key, self.epoch, tab.served) or await self._buy(tab, request, key)
        return self.receipt(tab, entry)

    def receipt(self, tab: "ModelClient", entry: JournalEntry) -> Receipt:
        reused = (
            entry.account != self.account or self._payers.setdefault(entry.key, tab.priority) != tab.priority
        )
        reply = Reply.model_validate_json(entry.reply)
        list_usd = tab.model.prices.list_price(reply.usage, served=reply.model)
        return Receipt(entry.key, reply, entry.seconds, list_usd, 0.0 if reused else entry.billed_usd, reused)

    async def _buy(self, tab: "ModelClient", request: Request, key: str) -> JournalEntry:
        if self._halted:
            raise Stopped(str(self.stopped))
        model, handle = tab.model, BatchHandle(self.journal, key, self.epoch)
        addressed = request.model_copy(update={"model": model.id, "effort": model.effort})
        try:
            purchase = await self.board.buy(model, addressed, tab.stage, tab.priority, handle)
        except Stopped as reason:
            self.stopped = self.stopped or reason
            raise
        usage = purchase.reply.usage
        entry = JournalEntry(
            key=key,
            epoch=self.epoch,
            account=self.account,
            stage=tab.stage,
            model=model.name,
            served=purchase.reply.model,
            reply=purchase.reply.model_dump_json(exclude_defaults=True),
            seconds=purchase.seconds,
            billed_usd=purchase.billed_usd,
            topic=topic_key(request),
            guessed_tokens=likely_input_tokens(request) or 1,
            input_tokens=usage.input_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            turn=len(request.exchanges),
        )
        self.journal.add(entry)
        if purchase.seconds is None:
            handle.note(None)
        return entry


@dataclass
class ModelClient:
    """The calls for one piece of work, such as grading one answer, and their receipts."""

    caller: Caller
    model: Model
    stage: str
    priority: Priority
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
