"""Every way in which a call can end without a reply.

ProviderError
├── Throttled      the provider asks us to slow down      tried again
│   └── Crowded        too many calls share one context   tried again, one call at a time
├── Unavailable    an outage or a broken stream           tried again
│   └── TimedOut       no reply in all the time allowed   tried once more
├── Rejected       this one request will never work       fails alone
│   ├── NotFound       such as a batch that is too old    sent again, if a batch
│   └── BatchFailed    as a whole, and unbilled           sent again
│       └── QueueFull  since it was too large             sent again in parts
└── Stopped        no further call will be made
    ├── Denied     bad key, no money, unknown model
    └── OverBudget the user's cap is reached
"""


class ProviderError(Exception):
    """A call ended without a reply."""

    def __init__(
        self,
        message: str,
        *,
        retry_after: float | None = None,
        maybe_billed: bool = False,
        reached_server: bool = True,
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """The wait that the server asked for, in seconds."""
        self.maybe_billed = maybe_billed
        """The model may have been working when the call broke, so its cost is unknown."""
        self.reached_server = reached_server
        """False when it is certain that the request never left this machine."""


class Throttled(ProviderError):
    """The provider asks us to slow down."""


class Crowded(Throttled):
    """A local server has no room for the calls in flight, which share one context."""


class Unavailable(ProviderError):
    """The provider is down, or the connection broke."""


class TimedOut(Unavailable):
    """No reply came in all the time that a call is allowed."""


class Rejected(ProviderError):
    """This request will never work, though others may."""


class NotFound(Rejected):
    """The provider does not have what was asked for."""


class BatchFailed(Rejected):
    """A batch failed as a whole, and was not billed."""


class QueueFull(BatchFailed):
    """A batch did not fit in the account's queue."""


class Stopped(ProviderError):
    """No further call will be made."""


class Denied(Stopped):
    """The model cannot be used: the key is bad, the money is spent, or the model is unknown."""


class OverBudget(Stopped):
    """The next call could pass the user's cap."""
