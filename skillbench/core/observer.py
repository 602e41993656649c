"""How a running command tells its user what is going on."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillbench.core.estimate import Estimate


class Observer:
    """Receives a command's progress. Every method does nothing, so override only those that you want."""

    def planned(self, estimate: "Estimate") -> None:
        """Receive the estimate before anything is spent. Raise an exception to cancel the command."""

    def announced(self, message: str) -> None:
        """Receive a warning, or the reason for a wait."""

    def progressed(self, done: int, total: int) -> None:
        """Receive the number of trials that are done. The total can grow."""

    def billed(self, usd: float | None) -> None:
        """Receive the bill of one call that was paid for. It is None if the price is unknown."""
