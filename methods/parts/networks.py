"""Networks: ordinary Flax modules from features on the last axis to outputs on the last axis."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from numpy.polynomial import chebyshev

Architecture = Literal["mlp", "kan", "separable"]


def dense(inputs: jax.Array, width: int) -> jax.Array:
    """A new layer with Glorot weights, in the precision of its inputs. Call it in a compact module."""
    return nn.Dense(width, kernel_init=nn.initializers.glorot_normal(), param_dtype=inputs.dtype)(inputs)


class Mlp(nn.Module):
    """`depth` tanh layers. When `gated`, each one's output h becomes h·U + (1 − h)·V, where U and V are two more
    layers on the features (the modified MLP of Wang, Teng & Perdikaris 2021).
    """

    width: int
    depth: int
    outputs: int
    gated: bool = False

    @nn.compact
    def __call__(self, features: jax.Array) -> jax.Array:
        gate = _gate(features, self.width) if self.gated else lambda hidden: hidden
        hidden = features
        for _ in range(self.depth):
            hidden = gate(jnp.tanh(dense(hidden, self.width)))
        return dense(hidden, self.outputs)


class PirateNet(nn.Module):
    """Random Fourier features, then blocks h ← a·block(h) + (1 − a)·h of three tanh layers, the first two gated.

    Each a is trained from 0, so the network starts as a linear map of its Fourier features.
    """

    width: int
    blocks: int
    outputs: int
    frequency_scale: float

    def setup(self) -> None:
        self.readout = nn.Dense(self.outputs)

    def __call__(self, features: jax.Array) -> jax.Array:
        return self.readout(self.hidden(features))

    @nn.compact
    def hidden(self, features: jax.Array) -> jax.Array:
        shape = (features.shape[-1], (self.width + 1) // 2)
        frequencies = self.param("frequencies", nn.initializers.normal(self.frequency_scale), shape, features.dtype)
        angles = features @ frequencies
        hidden = jnp.concatenate([jnp.cos(angles), jnp.sin(angles)], axis=-1)
        width = hidden.shape[-1]
        gate = _gate(hidden, width)
        for index in range(self.blocks):
            block = gate(jnp.tanh(dense(hidden, width)))
            block = gate(jnp.tanh(dense(block, width)))
            block = jnp.tanh(dense(block, width))
            opening = self.param(f"opening_{index}", nn.initializers.zeros, (), features.dtype)
            hidden = hidden + opening * (block - hidden)
        return hidden


class ChebyshevKan(nn.Module):
    """Each layer, the last too, is yⱼ = bⱼ + Σᵢ Σ_d cⱼᵢd · T_d(tanh xᵢ), for d up to `degree` (arXiv 2406.02917)."""

    width: int
    depth: int
    outputs: int
    degree: int = 5

    @nn.compact
    def __call__(self, features: jax.Array) -> jax.Array:
        # As powers, whose derivatives are cheaper than the recurrence's. High degrees start small, or theirs are wild.
        series = np.diag(1 / np.arange(1, self.degree + 1) ** 2)
        to_powers = [np.pad(chebyshev.cheb2poly([0, *row]), (0, self.degree))[: self.degree + 1] for row in series]
        hidden = features
        for layer, width in enumerate((*[self.width] * self.depth, self.outputs)):
            z, shape = jnp.tanh(hidden), (self.degree, hidden.shape[-1], width)
            coefficients = self.param(f"c_{layer}", nn.initializers.normal(shape[1] ** -0.5), shape, z.dtype)
            constant, *factors = jnp.einsum("dk,dio->kio", np.array(to_powers, z.dtype), coefficients)
            hidden = self.param(f"b_{layer}", nn.initializers.zeros, (width,), z.dtype) + constant.sum(axis=0)
            hidden += sum(z**power @ factor for power, factor in enumerate(factors, start=1))
        return hidden


class Separable(nn.Module):
    """Each output is Σⱼ fⱼ(t) gⱼ(x), times hⱼ(y) on the plane, with `width` terms and an `Mlp` for each coordinate
    (arXiv 2306.15969). It is given each coordinate's features apart, so on a grid it runs once along each axis.
    """

    width: int
    depth: int
    outputs: int
    gated: bool = False

    @nn.compact
    def __call__(self, features: Sequence[jax.Array]) -> jax.Array:
        factors = [Mlp(self.width, self.depth, self.outputs * self.width, self.gated)(axis) for axis in features]

        def output(*terms: jax.Array) -> jax.Array:
            return jnp.einsum("...j,...j->...", math.prod(terms[:-1], start=self.width**-0.5), terms[-1])

        # Time's factor starts near 1, or the product of three small numbers would hardly move.
        shares = (jnp.split(factor, self.outputs, axis=-1) for factor in (factors[0] + 1, *factors[1:]))
        return jnp.stack(list(map(output, *shares)), axis=-1)


class SideBySide(nn.Module):
    """`count` networks of one shape, with their outputs joined in turn."""

    count: int
    width: int
    depth: int
    outputs: int
    gated: bool = False

    @nn.compact
    def __call__(self, features: jax.Array) -> jax.Array:
        networks = (Mlp(self.width, self.depth, self.outputs, self.gated) for _ in range(self.count))
        return jnp.concatenate([network(features) for network in networks], axis=-1)


class FourierOperator(nn.Module):
    """On a whole grid of times × positions: a lift, layers h ← gelu(Wh + IFFT(R · FFT h)), and a pointwise head.

    R is a complex matrix for each of the lowest `modes` on both axes. The last layer has no gelu.
    """

    width: int
    depth: int
    outputs: int
    modes: int

    @nn.compact
    def __call__(self, features: jax.Array) -> jax.Array:
        hidden, (times, positions, _) = dense(features, self.width), features.shape
        # Few modes are kept, so products with their waves are cheaper than whole transforms.
        in_time = np.exp(-2j * np.pi * np.outer(np.arange(1 - self.modes, self.modes), np.arange(times)) / times)
        in_space = np.exp(-2j * np.pi * np.outer(np.arange(self.modes), np.arange(positions)) / positions)
        back = in_space.conj() * np.where(np.arange(self.modes), 2, 1)[:, None] / (times * positions)
        for layer in range(self.depth):
            shape = (2, len(in_time), self.modes, self.width, self.width)
            real, imaginary = self.param(f"mix_{layer}", nn.initializers.uniform(self.width**-2), shape, hidden.dtype)
            waves = jnp.einsum("ft,tki->fki", in_time, jnp.einsum("kx,txi->tki", in_space, hidden))
            waves = jnp.einsum("ft,fko->tko", in_time.conj(), (waves[..., None] * (real + 1j * imaginary)).sum(axis=2))
            hidden = dense(hidden, self.width) + jnp.einsum("kx,tko->txo", back, waves).real
            hidden = nn.gelu(hidden) if layer < self.depth - 1 else hidden
        return dense(nn.gelu(dense(hidden, 2 * self.width)), self.outputs)


def _gate(features: jax.Array, width: int) -> Callable[[jax.Array], jax.Array]:
    first, second = jnp.tanh(dense(features, width)), jnp.tanh(dense(features, width))
    difference = first - second
    return lambda hidden: second + hidden * difference
