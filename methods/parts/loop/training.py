"""The one training loop of every method that is composed of parts."""

from collections.abc import Callable
from dataclasses import dataclass

import flax.linen as nn
import jax
import jax.numpy as jnp

from methods.parts.ansatz import Ansatz
from methods.parts.calculus.derivatives import Field
from methods.parts.constraints import Constraint
from methods.parts.control import choose, when
from methods.parts.criteria import Criterion
from methods.parts.interface import Info, PyTree, Span
from methods.parts.loop.objective import Objective
from methods.parts.loop.state import Batch, State
from methods.parts.marching import Outcome, Windows
from methods.parts.optimizers import Landscape, Minimiser
from methods.parts.residuals import Form
from methods.parts.sampling import Sampler
from methods.parts.scene import Evidence, Losses, Scene, Weights, Window
from methods.parts.weighting import Weighting
from references.problem import Problem

TIMES_LOGGED = 32

Profile = Callable[..., jax.Array]
"""u at one time, for a vector x, and on the plane a y for each x."""


@dataclass(frozen=True)
class Training:
    problem: Problem
    network: nn.Module
    ansatz: Ansatz
    form: Form
    criterion: Criterion
    terms: dict[str, float]
    """The form's residuals, and their weights."""
    constraints: tuple[Constraint, ...]
    sampler: Sampler
    weightings: tuple[Weighting, ...]
    marching: Windows
    optimizer: Minimiser
    exact_start: bool
    warm_start: bool
    carry_time: bool
    new_params: Callable[["Training", jax.Array, Profile], PyTree]

    def field(self, params: PyTree, window: Window, trained: PyTree = None) -> Field:
        """With an exact start, the earlier windows' networks in `trained` are part of it."""

        def plain(params: PyTree, window: Window, scale: int = 1) -> Field:
            start, length = self.marching.covered(self.problem, window)
            if self.carry_time and self.warm_start and not self.marching.one_network:
                start -= window.number * length

            def network(features: jax.Array) -> jax.Array:
                outputs = jnp.asarray(self.network.apply(params, features))
                return outputs if scale else jnp.zeros_like(outputs)

            return lambda t, *space: self.ansatz.outputs(self.problem, network, (t - start) / length, t, *space)

        def change(params: PyTree, window: Window, t: jax.Array, *space: jax.Array) -> jax.Array:
            """The outputs, with u's change since the window's start in place of u."""
            outputs, bare = (plain(params, window, scale)(t, *space) for scale in (1, 0))
            start, length = (0, self.problem.end_time) if self.marching.one_network else (window.start, window.length)
            u = ((t - start) / length)[..., None] * (outputs - bare)[..., :1]
            return jnp.concatenate([u, outputs[..., 1:]], axis=-1)

        def exact(t: jax.Array, *space: jax.Array) -> jax.Array:
            def gain(params: PyTree, earlier: Window) -> jax.Array:
                whole = change(params, earlier, earlier.end.reshape((1,) * t.ndim), *space)[..., 0]
                return jnp.where(earlier.end <= window.start, whole, 0)

            start = self.problem.initial(*space)
            if trained and len(trained[1].number) > 1:
                start += jax.vmap(gain)(*jax.tree.map(lambda stack: stack[:-1], trained)).sum(axis=0)
            return change(params, window, t, *space) + start[..., None] * jnp.eye(len(self.terms), dtype=t.dtype)[0]

        return exact if self.exact_start else plain(params, window)

    def scene(self, params: PyTree, window: Window, trained: PyTree, step: jax.Array, progress: jax.Array) -> Scene:
        def under(params: PyTree) -> Scene:
            field = self.field(params, window, trained)
            return Scene(self.problem, self.form, field, window, step, progress, params, under)

        return under(params)

    def init(self, key: jax.Array) -> State:
        weights_key, points_key = jax.random.split(key)
        params, window = self.new_params(self, weights_key, self.problem.initial), self.marching.first(self.problem)
        step, sampler = jnp.zeros((), int), self.sampler.init()
        scene = self.scene(params, window, None, step, step)
        points = jax.tree.map(jnp.zeros_like, jax.eval_shape(lambda: self.sampler.draw(sampler, key, scene)[1]))
        constraints = tuple(constraint.init(self.problem) for constraint in self.constraints)
        batch = Batch(points_key, points, sampler, constraints, step, self.criterion.init(params, len(self.terms)))
        weights, networks = self._fixed_weights(batch, scene), 1 if self.marching.one_network else self.marching.count
        # A slot that is not filled yet lies after all times.
        unfilled = Window(window.number, window.start, jnp.full_like(window.end, self.problem.end_time))
        return State(
            params=params,
            optimizer=self.optimizer.init(params),
            window=window,
            step=step,
            batch=batch,
            weightings=tuple(weighting.init(weights) for weighting in self.weightings),
            weights=weights,
            losses={name: jnp.zeros(()) for name in ("total", *weights.terms)},
            trained=jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, (networks, *leaf.shape)), (params, unfilled)),
        )

    def advance(self, state: State, span: Span) -> tuple[State, Info]:
        def progress(state: State, done: jax.Array) -> jax.Array:
            return self.marching.progress_in(state.window, span.progress(done))

        def is_over(state: State, done: jax.Array) -> jax.Array:
            return (progress(state, done) >= 1) & (state.step > 0) & ~self.marching.is_last(self.problem, state.window)

        def train_in_one_window(carry: tuple[State, jax.Array]) -> tuple[State, jax.Array]:
            state, done = carry
            is_due = self.marching.count > 1 and is_over(state, done)
            state, done = jax.lax.while_loop(
                lambda carry: (carry[1] < span.steps) & ~is_over(*carry),
                lambda carry: (self._step(carry[0], jnp.clip(progress(*carry), 0, 1)), carry[1] + 1),
                (when(is_due, lambda state: self._next_window(state, span.progress(done)), state), done),
            )
            best = self.optimizer.best(state.optimizer, state.params), state.window._replace(plan=None)
            slot = self._slot(state.window.number)
            return state._replace(
                trained=jax.tree.map(lambda kept, new: kept.at[slot].set(new), state.trained, best)
            ), done

        start = state, jnp.zeros_like(span.steps)
        state, done = jax.lax.while_loop(lambda carry: carry[1] < span.steps, train_in_one_window, start)
        times = state.batch.points.t.ravel()
        logged = times[:: -(-len(times) // TIMES_LOGGED)]
        return state, Info(done, state.losses, state.window.number, arrays={"times": logged})

    def predict(self, state: State, t: jax.Array, *axes: jax.Array) -> jax.Array:
        windows, space = state.trained[1], jnp.meshgrid(*axes, indexing="ij")

        def profile(time: jax.Array) -> jax.Array:
            # Past the last window reached, the solution is held still.
            time = jnp.minimum(time, state.window.end)
            number = jnp.sum((windows.end < time) & (jnp.arange(len(windows.end)) < state.window.number))
            params, window = jax.tree.map(lambda stack: stack[self._slot(number)], state.trained)
            outputs = self.field(params, window, state.trained)(time[None, None], *(x.reshape(1, -1) for x in space))
            return outputs[0, :, 0].reshape(space[0].shape)

        return jax.lax.map(profile, t)

    def _slot(self, number: jax.Array) -> jax.Array | int:
        return 0 if self.marching.one_network else number

    def _fixed_weights(self, batch: Batch, scene: Scene) -> Weights:
        terms = self.terms | {constraint.name: constraint.weight for constraint in self.constraints}
        constraints = zip(self.constraints, batch.constraints, strict=True)
        return Weights(
            {name: jnp.array(weight, float) for name, weight in terms.items()},
            jnp.ones_like(self.criterion.tested(jnp.ones(batch.points.shape))),
            {
                part.name: jnp.ones(jnp.broadcast_arrays(*part.sites(kept, scene))[0].shape)
                for part, kept in constraints
            },
        )

    def _next_window(self, state: State, progress: jax.Array) -> State:
        params = self.optimizer.best(state.optimizer, state.params)
        finished = self.scene(params, state.window, state.trained, state.step, jnp.ones(()))
        window = self.marching.after(finished, Outcome(progress, state.losses["total"]))
        constraints = zip(self.constraints, state.batch.constraints, strict=True)
        carried = tuple(constraint.carry_over(kept, finished, window) for constraint, kept in constraints)
        if self.warm_start or self.marching.one_network:
            params = choose(window.number == 0, jax.tree.map(lambda stack: stack[0], state.trained[0]), params)
        else:
            key = jax.random.fold_in(state.batch.key, window.number)
            params = self.new_params(self, key, lambda *space: finished.u(window.start[None], *space)[0])
        weights, criterion = self._fixed_weights(state.batch, finished), self.criterion.init(params, len(self.terms))
        return state._replace(
            params=params,
            optimizer=self.optimizer.init(params),
            window=window,
            step=jnp.zeros_like(state.step),
            batch=state.batch._replace(sampler=self.sampler.init(), constraints=carried, criterion=criterion),
            weightings=tuple(weighting.init(weights) for weighting in self.weightings),
        )

    def _draw(self, batch: Batch, scene: Scene) -> Batch:
        key, points_key, *keys = jax.random.split(batch.key, 2 + len(self.constraints))
        sampler, points = self.sampler.draw(batch.sampler, points_key, scene)
        constraints = zip(self.constraints, batch.constraints, keys, strict=True)
        drawn = tuple(part.draw(kept, key, scene) for part, kept, key in constraints)
        return Batch(key, points, sampler, drawn, scene.step, batch.criterion)

    def _is_draw_due(self, state: State) -> jax.Array | bool:
        every = self.sampler.every
        return every == 1 or (state.step == 0) | ((every > 0) & (state.step - state.batch.drawn_at >= every))

    def _step(self, state: State, progress: jax.Array) -> State:
        may_change = self.optimizer.allows_change(state.optimizer)
        scene = self.scene(state.params, state.window, state.trained, state.step, progress)
        is_due = may_change & self._is_draw_due(state)
        batch = when(is_due, lambda batch: self._draw(batch, scene), state.batch)
        criterion = choose(may_change, self.criterion.renewed(batch.criterion, scene, batch.points), batch.criterion)
        constraints = list(zip(self.constraints, batch.constraints, strict=True))
        objective = Objective(scene, batch.points, (self.criterion, criterion), constraints)
        losses, pull_back = jax.vjp(objective.losses, state.params)

        def gradient(weights: Weights) -> PyTree:
            return pull_back(jax.grad(Losses.total)(losses, weights))[0]

        key = jax.random.fold_in(batch.key, state.step)
        evidence = Evidence(scene, batch.points, jnp.asarray(is_due), losses, gradient, objective.sensitivities, key)
        weightings, weights = [], self._fixed_weights(batch, scene)
        for weighting, kept in zip(self.weightings, state.weightings, strict=True):
            kept, new = weighting.update(kept, weights, evidence)
            weights = new._replace(sites=weights.sites | new.sites)
            weightings.append(kept)
        changed = tuple(weightings), weights, self.sampler.observe(batch.sampler, weights, evidence)
        kept, weights, sampler = choose(may_change, changed, (state.weightings, state.weights, batch.sampler))

        total = losses.total(weights)
        landscape = Landscape(total, gradient(weights), objective.least_squares(weights))
        optimizer, params = self.optimizer.step(state.optimizer, state.params, landscape, progress)
        logged = {"total": total, **jax.tree.map(jnp.mean, losses.squares), **losses.penalties}
        return state._replace(
            params=params,
            optimizer=optimizer,
            step=state.step + 1,
            batch=batch._replace(sampler=sampler, criterion=criterion),
            weightings=kept,
            weights=weights,
            # A line search's failed trial is not the loss of the run.
            losses=choose(may_change | (total <= state.losses["total"]), logged, state.losses),
        )
