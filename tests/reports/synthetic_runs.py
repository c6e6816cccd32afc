"""Made-up runs, for testing and timing reports without training anything."""

import itertools
import json
import math
from pathlib import Path

import numpy as np

from references.cases import Case, Definition, load_case
from references.files import write_arrays
from references.solver import measures
from references.solver.solution import load_reference
from reports.store import record as schema
from reports.store.merging import Result
from reports.store.naming import digest

TIMES = 201
CPU = schema.Hardware(kind="cpu", model="Test CPU", slice="1 core")
GPU = schema.Hardware(kind="gpu", model="Test GPU", slice="1 GPU")
# Its reference takes a moment, where a built-in case's takes seconds.
GENTLE = Case("gentle", Definition(equation="cahn-hilliard", alpha=0.2, kappa=0.05, initial="0.1*cos(pi*x)"))
CASE1, CASE2 = load_case("case1"), load_case("case2")
METHODS = [
    *("standard", "causal", "causal-marching", "causal-potential", "causal-adaptive", "apm", "bc-pinn"),
    *("tcas", "wight-zhao", "mass-preserving", "piratenet", "ssbroyden", "gauss-newton"),
]
HOSTILE = "=1+1 <img src=x onerror=alert(1)> [bold]$x^_{ \\input{a} | *é中🙂* %&#~\x1b[2J\n../../up"


def make_record(
    name="apm",
    error=0.01,
    seed=0,
    *,
    case=GENTLE,
    seconds=60,
    budget_steps=None,
    hardware=CPU,
    changed=None,
    version="a" * 16,
    steps=1000,
    train=60.0,
    loss=0.01,
    snapshots=8,
    finished="2026-01-01T00:00:00+00:00",
    method=None,
    **fields,
):
    """A run with this error; None makes one that diverged. `method` and `fields` override anything else."""
    changed = changed or {}
    settings = {"optimizer": "adam", "width": 64, "windows": 4} | changed
    entrant = {
        "name": name,
        "description": f"The summary of {name}.\n\nAnd the rest of its docstring.",
        "citation": "Someone 2025",
        "settings": settings,
        "changed": changed,
        "optimizer": settings["optimizer"],
        "precision": "float32",
        "source_hash": version,
    } | (method or {})
    budget = schema.Budget(steps=budget_steps) if budget_steps else schema.Budget(seconds=seconds)
    identity = json.dumps([entrant, case.name, case.definition.fingerprint, str(budget), str(hardware), seed])
    noise = np.random.default_rng(seed).uniform(0.8, 1.25, TIMES)
    record = {
        "id": f"run-{digest(identity, 16)}",
        "method": entrant,
        "case_name": case.name,
        "case_definition": case.definition,
        "seed": seed,
        "budget": budget,
        "hardware": hardware,
        "status": "diverged" if error is None else "ok",
        "stop_reason": "the loss is not finite" if error is None else "budget",
        "steps": steps,
        "parameters": 12_345,
        "clocks": {"train": train, "compile": 2.5},
        "scores": None if error is None else _scores(error, noise),
        "yardsticks": {"held_still": 0.457, "solver_error": 3e-11, "solver_seconds": 1.5},
        "history": [_snapshot(index, snapshots, steps, train, loss) for index in range(snapshots)],
        "spans": [(steps // snapshots, i / (snapshots + 1), (i + 1) / (snapshots + 1)) for i in range(snapshots)],
        "provenance": {
            "commit": "c" * 40,
            "dirty": False,
            "reference_hash": "b" * 16,
            "versions": {"jax": "0.10.2"},
            "matmul_precision": "highest",
            "platform": "Linux-x86_64",
            "finished": finished,
        },
    }
    return schema.Record.model_validate(record | fields)


def seeds(name, errors, **options):
    return [make_record(name, error, seed, **options) for seed, error in enumerate(errors)]


def unsaved(records):
    return [Result(record, Path("nowhere")) for record in records]


def save(folder, records, solutions=False):
    """Write a result folder. A solution is the reference plus a ripple of the record's error."""
    for record in records:
        run = folder / "runs" / record.id
        if solutions and record.scores:
            reference, problem = load_reference(record.case), record.case_definition.problem
            ripple = np.outer(np.sqrt(reference.t), np.sin(3 * np.pi * reference.x + record.seed))
            u = reference.u + ripple * record.scores.rel_l2 * np.linalg.norm(reference.u) / np.linalg.norm(ripple)
            write_arrays(run / schema.SOLUTION, {"t": reference.t, "x": reference.x, "u": u})
            curves = {
                "mass": measures.integral(problem, problem.equation.conserved, reference.t, u).tolist(),
                "energy": measures.integral(problem, problem.equation.energy, reference.t, u).tolist(),
            }
            record = record.model_copy(update={"scores": record.scores.model_copy(update=curves)})
        schema.write_record(run, record)
    return folder


def field(budgets=(60,), seed_count=5, cases=(CASE1, CASE2), methods=METHODS, snapshots=100, **options):
    """A whole leaderboard, in which later methods and larger budgets do better."""
    random = np.random.default_rng(0)
    return [
        make_record(
            name,
            10 ** (-index / 3 * math.log10(budget) / 1.8 + random.normal(0, 0.15)),
            seed,
            **{
                "case": case,
                "seconds": budget,
                "train": budget,
                "steps": 100 * budget,
                "snapshots": snapshots,
            },
            **options,
        )
        for (index, name), case, budget, seed in itertools.product(
            enumerate(methods), cases, budgets, range(seed_count)
        )
    ]


def _scores(error, noise):
    return {
        "rel_l2": error,
        "rel_l2_by_time": (error * noise).tolist(),
        **{"max_error": 2 * error, "mass_drift": error / 10, "energy_error": error / 5, "energy_rise": 0},
        "mass": (error * noise / 10).tolist(),
        "energy": (0.5 + error * noise / 5).tolist(),
    }


def _snapshot(index, count, steps, train, loss):
    window, within = divmod(4 * index, count)
    total = loss * 1000 ** max(0, 1 - (within + 4) / count)
    sampled = index % 5 == 0
    return {
        "seconds": train * (index + 1) / count,
        "steps": steps * (index + 1) // count,
        "window": window,
        "losses": {"total": total, "initial": total / 7, "residual": total / 3},
        "rel_l2": 1 / (index + 3) if sampled else None,
        "arrays": {"times": ((window + np.linspace(0, 1, 16) ** 1.7) / 4).tolist()} if sampled else {},
    }
