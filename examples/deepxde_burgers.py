"""Burgers' equation in DeepXDE, saved for `spinodal score burgers.npz --case burgers --name deepxde`."""

import deepxde as dde
import numpy as np


def residual(points, u):
    u_x, u_t = (dde.grad.jacobian(u, points, j=axis) for axis in (0, 1))
    return u_t + u * u_x - 0.01 / np.pi * dde.grad.hessian(u, points, i=0, j=0)


region = dde.geometry.GeometryXTime(dde.geometry.Interval(-1, 1), dde.geometry.TimeDomain(0, 1))
conditions = [
    dde.icbc.DirichletBC(region, lambda points: 0, lambda _, is_there: is_there),
    dde.icbc.IC(region, lambda points: -np.sin(np.pi * points[:, :1]), lambda _, is_there: is_there),
]
data = dde.data.TimePDE(region, residual, conditions, num_domain=2000, num_boundary=100, num_initial=200)
model = dde.Model(data, dde.nn.FNN([2, 20, 20, 20, 1], "tanh", "Glorot normal"))
model.compile("adam", lr=3e-3)
model.train(iterations=3000)

t, x = np.meshgrid(np.linspace(0, 1, 201), np.linspace(-1, 1, 513), indexing="ij")
u = model.predict(np.column_stack([x.ravel(), t.ravel()])).reshape(t.shape)
np.savez("burgers.npz", t=t, x=x, u=u)
