"""The one way to call a model: look in the journal, and pay only for what is not there.

A call that must be paid for goes on to the model's `Connection`, which takes it through the budget, the
limiter and the retries to the adapter.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from skillbench_providers.batch import BatchHandle
from skillbench_providers.catalog import Model
from skillbench_providers.errors import Stopped
from skillbench_providers.journal import Epochs, Journal, JournalEntry
from skillbench_providers.keys import call_key, topic_key
from skillbench_providers.pool import ConnectionPool
from skillbench_providers.pricing import likely_input_tokens, likely_tokens
from skillbench_providers.priority import Priority
from skillbench_providers.spend import Spend
from skillbench_providers.types import Reply, Request


@dataclass(frozen=True)
class Receipt:
    """A reply, with the time that it took and what it cost."""

    key: str
    reply: Reply
    seconds: float | None
    list_usd: float | None
    billed_usd: float | None
    """This is 0 for a reply that is reused."""
    reused: bool
    """Whether another iteration, or an identical call in this one, paid for it."""
    discarded: bool = False
    """Whether the reply was of no use and was asked for again."""


@dataclass
class Account:
    """The part of a journal that one iteration on one model reads, writes and is billed in."""

    journal: Journal
    name: str
    epochs: Epochs
    token_limits: Collection[int] = ()
    """The limits on an answer's length under which replies may have been remembered."""
    stopped: Stopped | None = None
    """Why a call was turned away, if one was."""
    halted: bool = False
    first_users: dict[str, Priority] = field(default_factory=dict)
    """For each key, the piece of work that carries its bill, so that no bill is counted twice."""

    @property
    def spend(self) -> Spend:
        """Everything that this account was billed, by earlier commands too."""
        return Spend.of(self.journal.bills(self.name))

    def halt(self, reason: Stopped) -> None:
        """Pay for no more calls on this account."""
        self.stopped = reason
        self.halted = True

    def note(self, key: str) -> str | None:
        """Return what `keep` stored under a key."""
        return self.journal.note(key, self.epochs)

    def keep(self, key: str, value: str) -> None:
        """Remember something that came of several calls."""
        self.journal.keep(key, self.epochs.last, value)


@dataclass
class ModelClient:
    """Calls one model for one piece of work, such as grading one answer, and collects the receipts."""

    model: Model
    stage: str
    account: Account
    pool: ConnectionPool | None = None
    """A client without one can only recall, which is all that an estimate needs."""
    priority: Priority = ()
    version: str | None = None
    """If this is set, only what this version of the model wrote is reused."""
    receipts: list[Receipt] = field(default_factory=list)

    async def call(self, request: Request, draw: str = "") -> Reply:
        """Return the remembered reply, or else pay for one. Raise a `ProviderError` if there is none.

        Identical requests share a reply unless their `draw` differs.
        """
        key = call_key(self.model, request, draw)
        journal = self.account.journal
        async with journal.lock(key):
            entry = self._find(request, draw, key)
            if not entry and await self.collect(request, draw):
                entry = self._find(request, draw, key)
            if not entry:
                entry = await self._buy(request, BatchHandle(journal, key, self.account.epochs.last))
        return self._add_receipt(entry)

    async def collect(self, request: Request, draw: str = "") -> bool:
        """Fetch the reply that an earlier command left waiting in a batch. Return whether there was one."""
        waiting = self._waiting(request, draw)
        if not waiting:
            return False
        as_sent, handle = waiting
        async with self.account.journal.lock(f"collecting {handle.key}"):
            if handle.batch:  # An identical call may have collected it meanwhile.
                await self._buy(as_sent, handle)
        return True

    def is_waiting(self, request: Request, draw: str = "") -> bool:
        """Whether an earlier command has sent the request in a batch that has not been collected."""
        return self._waiting(request, draw) is not None

    def discard_receipts(self, start: int) -> None:
        """Mark the receipts from this position on as those of replies that are asked for again."""
        self.receipts[start:] = [replace(receipt, discarded=True) for receipt in self.receipts[start:]]

    def for_other_work(self, model: Model, stage: str) -> "ModelClient":
        """Return a client on the same account and with the same priority, which has receipts of its own."""
        return replace(self, model=model, stage=stage, version=None, receipts=[])

    def recall(self, request: Request, draw: str = "") -> Reply | None:
        """Return the remembered reply, if there is one, without paying and without a receipt."""
        if self.account.journal.is_empty:  # This spares a first estimate the making of thousands of keys.
            return None
        entry = self._find(request, draw, call_key(self.model, request, draw))
        return entry.parsed_reply if entry else None

    def reuse(self, key: str) -> Reply | None:
        """Return the reply that is remembered under a key, and add its receipt."""
        entry = self._look_up(key)
        return self._add_receipt(entry) if entry else None

    def keys(self, request: Request, draw: str) -> dict[int, str]:
        """Return the key of a request under each limit on tokens that was ever used, with its own first."""
        limits = [request.max_tokens, *self._other_limits(request)]
        return {limit: call_key(self.model, request.with_max_tokens(limit), draw) for limit in limits}

    @property
    def last_call_was_bought(self) -> bool:
        """Whether this command paid for the last reply, rather than an earlier one."""
        return self.receipts[-1].key in self.account.journal.bought

    def _find(self, request: Request, draw: str, key: str) -> JournalEntry | None:
        """Find the newest reply that serves the request, even if it was asked for under another limit."""
        candidates = [self._look_up(key)]
        for limit in self._other_limits(request):
            entry = self._look_up(call_key(self.model, request.with_max_tokens(limit), draw))
            if entry and ends_alike(entry.parsed_reply, limit, request.max_tokens):
                candidates.append(entry)
        return max(filter(None, candidates), key=lambda entry: entry.epoch, default=None)

    def _waiting(self, request: Request, draw: str) -> tuple[Request, BatchHandle] | None:
        """Find the request as it was sent in a batch, under any limit on tokens, with its handle."""
        journal = self.account.journal
        if not journal.has_batches:  # Asking this is much faster than making the keys.
            return None
        for limit, key in self.keys(request, draw).items():
            epoch = journal.epoch_of_batch(key, self.account.epochs)
            if epoch is not None:
                return request.with_max_tokens(limit), BatchHandle(journal, key, epoch)
        return None

    def _other_limits(self, request: Request) -> list[int]:
        if request.json_schema:  # Its limit is ours, and the user cannot change it.
            return []
        return sorted(limit for limit in self.account.token_limits if limit != request.max_tokens)

    def _look_up(self, key: str) -> JournalEntry | None:
        return self.account.journal.find(key, self.account.epochs, self.version)

    async def _buy(self, request: Request, handle: BatchHandle) -> JournalEntry:
        assert self.pool, "this client can only recall"
        account = self.account
        if account.halted:
            raise Stopped(str(account.stopped))
        addressed = request.model_copy(update={"model": self.model.id, "effort": self.model.effort})
        try:
            billed = await self.pool.call(self.model, addressed, self.stage, self.priority, handle)
        except Stopped as reason:
            account.stopped = account.stopped or reason
            raise

        usage = billed.reply.usage
        entry = JournalEntry(
            key=handle.key,
            epoch=handle.epoch,
            account=account.name,
            stage=self.stage,
            model=self.model.name,
            served=billed.reply.model,
            reply=billed.reply.model_dump_json(exclude_defaults=True),
            seconds=billed.seconds,
            billed_usd=billed.billed_usd,
            topic=topic_key(request),
            guessed_tokens=likely_input_tokens(request) or 1,
            input_tokens=usage.input_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            turn=request.turn,
        )
        account.journal.add(entry)
        account.journal.bought.add(handle.key)
        if billed.seconds is None:  # It came from a batch, which no longer has to be collected.
            handle.note(None)
        return entry

    def _add_receipt(self, entry: JournalEntry) -> Reply:
        reply = entry.parsed_reply
        first_user = self.account.first_users.setdefault(entry.key, self.priority)
        reused = entry.account != self.account.name or first_user != self.priority
        receipt = Receipt(
            key=entry.key,
            reply=reply,
            seconds=entry.seconds,
            list_usd=self.model.prices.list_price(reply.usage, served=reply.model),
            billed_usd=0.0 if reused else entry.billed_usd,
            reused=reused,
        )
        self.receipts.append(receipt)
        return reply


def ends_alike(reply: Reply, old_limit: int, new_limit: int) -> bool:
    """Whether a reply that was written under one limit on tokens would have ended the same under another."""
    if reply.stop == "cut":
        return new_limit <= old_limit
    tokens = reply.usage.output_tokens if reply.usage else likely_tokens(reply.text)
    return old_limit <= new_limit or tokens <= new_limit
