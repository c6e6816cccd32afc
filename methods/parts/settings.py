"""The types of the settings that several methods declare, with their meanings and their ranges in a search."""

from typing import Annotated

from annotated_types import doc

from methods.parts.interface import Count, Layers, NonNegative, Positive, Share
from methods.parts.search import Search

# Of a grid of points.
Times = Annotated[Count, doc("Times in a window.")]
Positions = Annotated[Count, doc("Positions at each time.")]
Overhang = Annotated[Share, doc("How far past a window's end times are drawn, as a share of the window.")]
Added = Annotated[Count, doc("How many of a draw's positions or points are added where the residual is worst.")]
RefineEvery = Annotated[Count, doc("Steps between additions.")]

# Of causal weights.
Epsilon = Annotated[Positive, doc("The last and largest ε of the causal weights."), Search(0.01, 100)]
Stages = Annotated[Layers, doc("Values of ε, each ten times the one before.")]
Converged = Annotated[Share, doc("A stage ends when every causal weight exceeds this.")]
StageShare = Annotated[Share, doc("A stage before the last ends after this share of a window's budget at the latest.")]
InitialInExponent = Annotated[bool, doc("Count the weighted initial loss as a loss before the first time.")]

# Of the ratio of the two residuals.
RatioFloor = Annotated[NonNegative, doc("The least weight of the potential's residual."), Search(30, 500)]
RatioCeiling = Annotated[Positive, doc("The greatest weight of the potential's residual.")]

# Of windows that follow the energy.
EnergyDrop = Annotated[
    Positive,
    doc("A window lasts as long as the energy would take to lose this share of itself, at its present rate."),
    Search(0.1, 1),
]

# Of terms that are balanced.
BalanceEvery = Annotated[Count, doc("Steps between updates of the terms' weights.")]
BalanceMomentum = Annotated[Share, doc("The share of its old value that a term's weight keeps in an update.")]
