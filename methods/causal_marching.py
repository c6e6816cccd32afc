"""Causal PINN with time marching: four windows, each with its own network.

From the source: four equal windows, each starting from the profile at which the last one ended.

Our choices: an equal share of the budget for each window, and networks that start from the last one's weights
and time input (`warm_start=false` starts each afresh).
"""

from dataclasses import dataclass

from methods.causal import Causal
from methods.parts.interface import Width


@dataclass(frozen=True)
class CausalMarching(Causal):
    citation = "Hu & Huang 2025, §2.2.1"

    windows: Width = 4
