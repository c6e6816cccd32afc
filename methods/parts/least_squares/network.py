"""A network whose hidden layers learn a coordinate in which the solution is smooth.

    θ → hidden layers → s → cos ks, sin ks → one output for each of the window's times

A hidden layer maps the circle onto itself: y ↦ y + Σ aⱼ·2 arctan(rⱼ sin(y − cⱼ) / (1 − rⱼ cos(y − cⱼ))). Each
unit is a periodic sigmoid with a trained share aⱼ, centre cⱼ and width −log rⱼ. The shares sum to one, so the
layer is increasing whatever its weights, and it can stretch an interface until a few modes resolve it.
"""

import math
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

Weights = dict[str, jax.Array]
""""hidden" is layers × (logit of the share, centre, log of the width) × units. "output" is outputs × features."""

NEWTON_TURNS = 8


class WarpedFourierNet(nn.Module):
    width: int
    depth: int
    modes: int
    outputs: int

    @nn.compact
    def __call__(self, angles: jax.Array) -> jax.Array:
        hidden = self.param("hidden", _spread_units, (self.depth, self.width))
        output = self.param("output", lambda _: jnp.zeros((self.outputs, 2 * self.modes)))
        return readout(output, trace(hidden, angles.ravel()).s).T.reshape(*angles.shape, self.outputs)


def _spread_units(key: jax.Array, shape: tuple[int, int]) -> jax.Array:
    """Overlapping units, nearly evenly spaced from a random phase, so each layer starts close to the identity."""
    noise, width = jax.random.uniform(key, shape), shape[1]
    spacing = 2 * np.pi / width
    centres = spacing * (np.arange(width) + noise[:, :1] + 0.1 * noise)
    return jnp.stack([jnp.zeros(shape), centres, jnp.full(shape, math.log(1.5 * spacing))], axis=1)


class Trace(NamedTuple):
    """The hidden layers at some angles. Each layer is differentiated with respect to its own input y."""

    derivatives: jax.Array
    """layers × (orders from 0 to the highest) × angles."""
    by_weight: jax.Array
    """layers × (orders below the highest) × weights × angles: the same, differentiated by each weight."""

    @property
    def s(self) -> jax.Array:
        return self.derivatives[-1, 0]

    @property
    def stretch(self) -> jax.Array:
        """∂s/∂θ."""
        return self.derivatives[:, 1].prod(0)


def trace(hidden: jax.Array, angles: jax.Array, highest: int = 1) -> Trace:
    """Pass a vector of angles through the hidden layers, with derivatives up to order `highest`, from 1 to 5.

    With q = r·exp(i(y − c)), a unit is 2 Im Li₁(q), and each derivative in y or log r lowers the order of the
    polylogarithm by one. From Li₀ down, they are polynomials in q / (1 − q).
    """

    def through(y: jax.Array, layer: jax.Array) -> tuple[jax.Array, Trace]:
        shares, widths = layer[0].real / layer[0].real.sum(), layer[1].real
        gap = 1 - layer[2] * jnp.exp(1j * y)
        w = gap.conj() * (1 / (gap.real**2 + gap.imag**2)) - 1
        v, odd = w * (1 + w), 1 + 2 * w
        logs = [w, 1j * v, -v * odd, -1j * v * (1 + 6 * v), v * odd * (1 + 12 * v)]
        turned = 2 * jnp.stack(logs[:highest])
        units = jnp.concatenate([-2 * jnp.arctan2(gap.imag, gap.real)[None], turned.real])
        mean = (shares * units).sum(1)
        by_weight = [units[:-1] - mean[:-1, None], -turned.real, -widths * turned.imag]
        orders = np.arange(highest + 1)[:, None]
        derivatives = mean + jnp.where(orders == 0, y, orders == 1)
        return derivatives[0], Trace(derivatives, jnp.concatenate([shares * part for part in by_weight], 1))

    logits, centres, log_widths = jnp.moveaxis(hidden[..., None], 1, 0)
    layers = jnp.exp(jnp.stack([logits, log_widths, -jnp.exp(log_widths) - 1j * centres], axis=1))
    return jax.lax.scan(through, angles, layers)[1]


def readout(output: jax.Array, s: jax.Array) -> jax.Array:
    """Σ output·(cos ks, sin ks) over the last axis, for a vector s."""
    # Sines are slow. With k = stride·a + b, only those of each a and each b are needed.
    cos, sin = jnp.split(output, 2, axis=-1)
    modes = cos.shape[-1]
    stride = math.isqrt(modes - 1) + 1
    series = jnp.pad(jax.lax.complex(cos, -sin), [(0, 0)] * (cos.ndim - 1) + [(0, stride**2 - modes)])
    phases = np.outer([1, stride], np.arange(stride))[..., None] * s
    near, far = jax.lax.complex(jnp.cos(phases), jnp.sin(phases))
    return (series.reshape(*cos.shape[:-1], stride, stride) @ near * far).real.sum(-2)


def differentiated(output: jax.Array, highest: int) -> jax.Array:
    """On a new first axis, the output weights that give the outputs' derivatives in s of orders 0 to `highest`."""
    modes = output.shape[-1] // 2
    factors = np.stack([(1j * np.arange(modes)) ** order for order in range(highest + 1)])[:, None, None]
    halves = output.reshape(-1, 2, modes)
    derivatives = factors.real * halves + factors.imag * np.array([[1], [-1]]) * halves[:, ::-1]
    return derivatives.reshape(highest + 1, *output.shape)


def unwarp(hidden: jax.Array, s: jax.Array, guess: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The angles that the hidden layers map to s, by Newton's method, and whether it converged."""

    def improve(last: tuple[jax.Array, jax.Array, int]) -> tuple[jax.Array, jax.Array, int]:
        angles, _, turns = last
        reached = trace(hidden, angles)
        miss = s - reached.s
        # This turn squares the miss.
        return angles + miss / reached.stretch, miss @ miss < jnp.finfo(s.dtype).eps, turns + 1

    start = guess, jnp.zeros((), bool), 0
    return jax.lax.while_loop(lambda last: ~last[1] & (last[2] < NEWTON_TURNS), improve, start)[:2]
