"""How the referee learns that a run has had to share its device."""

LEAST_SECONDS = 0.5
"""Any system takes a moment now and then."""


class Meter:
    """This one finds nothing lost."""

    is_refunded = False
    """Whether what is lost is known exactly, so that the run can have it back."""
    tolerated = 0.25
    """The share of a time budget that may be lost. Beyond it, even refunded time is slower, in a cold cache."""

    def start(self) -> None:
        """Timed work begins."""

    def lost(self, elapsed: float) -> float:
        """The seconds lost to other programs, now that the work has taken `elapsed`."""
        return 0

    def lost_unseen(self) -> float:
        """Training has ended: any loss that has not been reported yet."""
        return 0

    def is_disturbed(self, lost: float, budget: float) -> bool:
        return lost > max(self.tolerated * budget, LEAST_SECONDS if self.is_refunded else 0)
