"""Every way in which a call can end without a reply.

ProviderError
├── Throttled      the provider asks us to slow down      tried again
├── Unavailable    an outage, a timeout, a broken stream  tried again
├── Rejected       this one request will never work       fails alone
│   ├── NotFound       such as a batch that is too old    sent again, if a batch
│   └── BatchFailed    as a whole, and unbilled           sent again
│       └── QueueFull  since it was too large             sent again in parts
└── Stopped        no further call will be made
    ├── Denied     bad key, no money, unknown model
    └── OverBudget the user's cap is reached
"""


class ProviderError(Exception):
    def __init__(self, message: str, *, retry_after: float | None = None, maybe_billed: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """The wait that the server asked for, in seconds."""
        self.maybe_billed = maybe_billed
        """The model may have been working when the call broke, so its cost is unknown."""


class Throttled(ProviderError):
    pass


class Unavailable(ProviderError):
    pass


class Rejected(ProviderError):
    pass


class NotFound(Rejected):
    pass


class BatchFailed(Rejected):
    pass


class QueueFull(BatchFailed):
    pass


class Stopped(ProviderError):
    pass


class Denied(Stopped):
    pass


class OverBudget(Stopped):
    pass
