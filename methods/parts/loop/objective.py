"""One step's residuals, as functions of the weights."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp

from methods.parts.calculus.jacobian import by_point
from methods.parts.constraints import Constraint, squared
from methods.parts.criteria import Criterion
from methods.parts.interface import PyTree
from methods.parts.optimizers import LeastSquares
from methods.parts.scene import Losses, Points, Scene, Weights

Terms = tuple[dict[str, jax.Array], dict[str, list[jax.Array]]]
"""The equation's, and the constraints'."""


@dataclass(frozen=True)
class Objective:
    scene: Scene
    points: Points
    criterion: tuple[Criterion, PyTree]
    constraints: list[tuple[Constraint, PyTree]]
    """Each part comes with its state."""

    def residuals(self, params: PyTree) -> Terms:
        scene, (criterion, kept) = self.scene.under(params), self.criterion
        return (
            {name: criterion.tested(r) for name, r in criterion.pointwise(kept, scene, self.points).items()},
            {part.name: part.violations(kept, scene, *part.sites(kept, self.scene)) for part, kept in self.constraints},
        )

    def losses(self, params: PyTree) -> Losses:
        residuals, violations = self.residuals(params)
        squares = {name: residual * residual for name, residual in residuals.items()}
        return Losses(squares, {name: squared(gaps) for name, gaps in violations.items()})

    def jacobians(self) -> Terms:
        """As `residuals`, with the flattened weights on a first axis."""
        scene, (criterion, state) = self.scene, self.criterion

        def equation(params: PyTree, *site: jax.Array) -> dict[str, jax.Array]:
            return criterion.pointwise(state, scene.under(params), Points.at(*site))

        def of(part: Constraint, kept: PyTree) -> list[jax.Array]:
            def violations(params: PyTree, *site: jax.Array) -> list[jax.Array]:
                return part.violations(kept, scene.under(params), *site)

            return by_point(violations, scene.params, part.sites(kept, scene))

        rows = by_point(equation, scene.params, (self.points.t, *self.points.space))
        return jax.tree.map(criterion.tested, rows), {part.name: of(part, kept) for part, kept in self.constraints}

    def sensitivities(self) -> dict[str, jax.Array]:
        residuals, violations = self.jacobians()
        terms = {name: [rows] for name, rows in residuals.items()} | violations
        return {name: squared(rows).sum(axis=0).mean() for name, rows in terms.items()}

    def least_squares(self, weights: Weights) -> LeastSquares:
        def joined(terms: Terms, *leading: int) -> jax.Array:
            parts = [(name, weights.points, values) for name, values in sorted(terms[0].items())]
            parts += [(name, weights.sites[name], gap) for name, gaps in sorted(terms[1].items()) for gap in gaps]
            scaled = (jnp.sqrt(weights.terms[name] * each / each.size) * values for name, each, values in parts)
            return jnp.concatenate([values.reshape(*leading, -1) for values in scaled], axis=-1)

        size = sum(leaf.size for leaf in jax.tree.leaves(self.scene.params))
        return LeastSquares(lambda params: joined(self.residuals(params)), lambda: joined(self.jacobians(), size))
