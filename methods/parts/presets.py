"""Each optimizer's one preset, shared by every method."""

from dataclasses import dataclass
from typing import Literal

import optax

from methods.parts.descent.curvature import Lbfgs, SelfScaledBroyden
from methods.parts.descent.levenberg_marquardt import LevenbergMarquardt
from methods.parts.descent.quasi_newton import QuasiNewton
from methods.parts.descent.soap import scale_by_soap
from methods.parts.optimizers import Minimiser, Scheduled, Then

OptimizerName = Literal["adam", "adam-plain", "adam-lbfgs", "soap", "ssbroyden", "lm"]


@dataclass(frozen=True)
class Preset:
    transformation: optax.GradientTransformation
    learning_rate: float
    rate_decay: float
    finish: Minimiser | None = None
    adam_share: float = 1
    linear: bool = False
    warm_up: float = 0

    def build(self) -> Minimiser:
        if self.finish and not self.adam_share:
            return self.finish
        start = Scheduled(self.transformation, self.learning_rate, self.rate_decay, self.linear, self.warm_up)
        return start if self.finish is None else Then(start, self.finish, self.adam_share)


def steady(transformation: optax.GradientTransformation) -> Preset:
    """Gradients of unit length, at a rate that warms up and then falls linearly to almost nothing.

    A few points on an interface or in a fast start make some gradients huge, and these would drown the rest.
    """
    normalised = optax.chain(optax.normalize_by_update_norm(eps=1e-12), transformation)
    return Preset(normalised, learning_rate=3e-3, rate_decay=1000, linear=True, warm_up=0.02)


PRESETS: dict[OptimizerName, Preset] = {
    "adam": steady(optax.scale_by_adam(b1=0.997, b2=0.997)),
    "adam-plain": Preset(optax.scale_by_adam(), learning_rate=1e-3, rate_decay=20),
    "adam-lbfgs": Preset(optax.scale_by_adam(), 1e-3, 2, QuasiNewton(Lbfgs(memory=30), hold=500), adam_share=0.5),
    "soap": steady(scale_by_soap(b1=0.98, b2=0.99, refresh_every=10)),
    "ssbroyden": Preset(optax.scale_by_adam(), 3e-3, 2, QuasiNewton(SelfScaledBroyden(), hold=300), adam_share=0.05),
    "lm": Preset(optax.scale_by_adam(), 3e-3, 2, LevenbergMarquardt(), adam_share=0),
}
