"""The workload in DeepXDE on PyTorch. Its loss is lighter than ours: fixed points, and no causal weights."""

import contextlib
import io
import time
from typing import Any

import deepxde as dde
import numpy as np
import torch

from benchmarks.speed.workload import Workload, potential

STEPS = 10


class Peer:
    def __init__(self, work: Workload) -> None:
        torch.set_num_threads(1)
        self.work, problem = work, work.problem
        self.inputs = np.roll(work.points, -1, axis=1)  # DeepXDE puts time last.
        space = (
            dde.geometry.Rectangle(*np.transpose(problem.region.ranges))
            if problem.dimensions > 1
            else dde.geometry.Interval(*problem.domain)
        )
        region = dde.geometry.GeometryXTime(space, dde.geometry.TimeDomain(0, 1))
        start = np.stack([*work.initial_space, 0 * work.initial_x], axis=1)
        initial = dde.icbc.PointSetBC(start, problem.initial(*work.initial_space)[:, None], component=0)
        # One test point: by default every training point would be evaluated again for the progress display.
        data = dde.data.TimePDE(region, self.equation, [initial], anchors=self.inputs, num_test=1)
        network = dde.nn.FNN([len(work.layers[0][0]), *(len(bias) for _, bias in work.layers)], "tanh", "Glorot normal")
        network.apply_feature_transform(lambda xt: work.features(torch, xt[:, -1:], xt[:, :-1], torch.cat))
        for linear, (kernel, bias) in zip(network.linears, work.layers, strict=True):
            linear.weight.data, linear.bias.data = torch.tensor(kernel.T.copy()), torch.tensor(bias)
        self.model = dde.Model(data, network)
        self.model.compile("adam", lr=1e-3, verbose=0)

    def equation(self, xt: Any, outputs: Any) -> list[Any]:
        problem, axes = self.work.problem, self.work.problem.dimensions

        def laplacian(values: Any, component: int) -> Any:
            return sum(dde.grad.hessian(values, xt, component=component, i=axis, j=axis) for axis in range(axes))

        u_t, phi = (
            dde.grad.jacobian(outputs, xt, i=0, j=axes),
            potential(outputs[:, :1], laplacian(outputs, 0), problem),
        )
        if self.work.method.form == "fourth-order":
            return [u_t - problem.kappa * laplacian(phi, 0)]
        return [u_t - problem.kappa * laplacian(outputs, 1), outputs[:, 1:] - phi]

    def residuals(self) -> np.ndarray:
        return np.hstack(self.model.predict(self.inputs, operator=self.equation))

    def __call__(self) -> float:
        """Timed between callbacks, so that what `train` does before and after its steps is left out."""
        moments = []

        class Stopwatch(dde.callbacks.Callback):
            def on_batch_begin(self) -> None:
                moments.append(time.perf_counter())

        with contextlib.redirect_stdout(io.StringIO()):
            self.model.train(iterations=STEPS + 1, display_every=10**9, callbacks=[Stopwatch()], verbose=0)
        return (moments[-1] - moments[0]) / STEPS
