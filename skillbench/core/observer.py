"""How a running command tells its user what is going on."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillbench.core.estimate import Estimate


class Observer:
    """Silent. Override what you want to hear."""

    def planned(self, estimate: "Estimate") -> None:
        """Before anything is spent. Raise to call the command off."""

    def announced(self, message: str) -> None:
        """A warning, or the reason for a wait."""

    def progressed(self, done: int, total: int) -> None:
        """In trials. The total can grow."""

    def billed(self, usd: float | None) -> None:
        """Once for each call that was paid for."""
