"""APM-PINN: time marching, residuals balanced by their ratio, and time points that follow the loss.

From the source: `causal-adaptive`, with its times reallocated. The separation point is the time whose loss is
nearest 1.3 times that at the window's start. If it is the start, the times are split 2:1 between the window's halves;
otherwise one goes between the start and it, and the rest after it.

Our choices: those of `causal-adaptive`, fresh times within the allocation at every step, and how long an allocation
is kept. A later separation point leaves the early times nearly untrained, so it is kept for one step, and the split
for 1,000. The split therefore serves nearly all of the training. Make `separated_steps` and `split_steps` equal to
treat the two alike.
"""

from dataclasses import dataclass

from methods.causal_adaptive import CausalAdaptive
from methods.parts.interface import Count, Positive
from methods.parts.reallocation import ReallocatedGrid
from methods.parts.sampling import Sampler


@dataclass(frozen=True)
class Apm(CausalAdaptive):
    citation = "Hu & Huang 2025, §2.2.2"

    threshold: Positive = 1.3
    """The separation point's loss, as a multiple of the start's."""
    split: Positive = 2
    """Times in the window's first half for each in its second, when the separation point is the start."""
    split_steps: Count = 1000
    """Steps for which a split between the halves is kept."""
    separated_steps: Count = 1
    """Steps for which the times stay behind a later separation point."""

    def sampler(self) -> Sampler:
        return ReallocatedGrid(
            **vars(super().sampler()),
            threshold=self.threshold,
            split=self.split,
            split_steps=self.split_steps,
            separated_steps=self.separated_steps,
        )
