"""The clock and the spans, with a clock that the test moves."""

from types import SimpleNamespace

import numpy as np
import pytest
from commands import cahn_hilliard
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.refereeing.ledger import Ledger
from benchmarks.refereeing.meter import Meter
from benchmarks.refereeing.referee import Referee
from benchmarks.refereeing.scoring import score
from benchmarks.refereeing.spans import tolerance
from methods.parts.interface import Info
from references.cases import Case, Definition
from references.solver.solution import Reference, fresh_reference
from reports.store.record import Budget


def play(budget, pace, scoring_seconds=0.0, init_seconds=0.0, meter=None):
    """The ledger, and the state, which counts its steps. `pace` gives a step's seconds at each progress."""
    now = 0.0

    def spend(seconds, result):
        nonlocal now
        now += seconds
        return result

    method = SimpleNamespace(
        init=lambda seed: spend(init_seconds, 0),
        advance=lambda state, span: spend(
            span.steps * pace(span.start), (state + span.steps, Info(span.steps, {"total": 1}))
        ),
        layout=SimpleNamespace(named=lambda state: state, restored=lambda state: state),
    )
    referee = Referee(
        method, budget, Ledger(run_id="x"), lambda state: spend(scoring_seconds, 0.5), lambda: now, meter or Meter()
    )
    state = referee.begin(0)
    while span := referee.next_span():
        state = referee.play(state, span)
    return referee.ledger, state


@given(st.floats(1, 300), st.floats(1e-6, 0.02), st.floats(0.3, 3))
def test_a_time_budget_is_used_up_and_not_overrun(seconds, step, slowing):
    ledger, state = play(Budget(seconds=seconds), lambda progress: step * (slowing if progress > 0.5 else 1))
    assert 0.95 * seconds <= ledger.clocks["train"] <= seconds + tolerance(seconds)
    assert ledger.clocks["overshoot"] == max(0, ledger.clocks["train"] - seconds)
    assert (ledger.status, ledger.stop_reason, ledger.steps) == ("ok", "budget", state)
    assert len(ledger.history) <= 221


@given(st.integers(1, 100_000))
def test_a_step_budget_is_met_exactly_whatever_the_clock(steps):
    ledger, state = play(Budget(steps=steps), lambda progress: 1.0)
    assert state == steps and ledger.spans[-1].end == 1
    assert ledger.spans == play(Budget(steps=steps), lambda progress: 1e-5 + progress)[0].spans


def test_a_slow_scorer_leaves_the_budget_intact():
    quick, slow = (play(Budget(seconds=8), lambda progress: 1 / 128, seconds)[0] for seconds in (0, 64))
    assert slow.spans == quick.spans
    assert slow.clocks["train"] == quick.clocks["train"] == 8
    assert slow.clocks["score"] > 640


def test_a_span_that_ends_too_late_is_discarded():
    ledger, state = play(Budget(seconds=10), lambda progress: 0.01 if progress < 0.9 else 1)
    assert ledger.clocks["discarded"] > 1 and ledger.clocks["train"] < 10
    assert state == ledger.steps == sum(span.steps for span in ledger.spans)


def test_init_is_on_the_clock():
    assert play(Budget(seconds=10), lambda progress: 0.01, init_seconds=6)[0].steps == pytest.approx(400, abs=2)
    assert play(Budget(seconds=10), lambda progress: 0.01, init_seconds=11)[0].status == "timeout"


def sharing(share, is_refunded):
    meter = Meter()
    meter.lost, meter.is_refunded = lambda elapsed: share * elapsed, is_refunded
    return meter


def test_a_little_lost_time_is_given_back_and_much_disturbs_the_run():
    def shared(budget, share, is_refunded=True):
        return play(budget, lambda progress: 0.01 / (1 - share), meter=sharing(share, is_refunded))[0]

    slightly = shared(Budget(seconds=10), 0.1)
    assert (slightly.status, slightly.steps) == ("ok", pytest.approx(1000, abs=1))
    assert shared(Budget(seconds=10), 0.5).status == shared(Budget(seconds=10), 0.5, False).status == "disturbed"
    counted = shared(Budget(steps=1000), 0.5)
    assert (counted.status, counted.clocks["train"]) == ("ok", pytest.approx(10))


def test_an_energy_that_the_grid_cannot_resolve_is_not_given():
    """One wave for each pair of the scoring grid's points, whose slope the grid cannot see."""
    keys = {"equation": "cahn-hilliard", "alpha": 1e-6, "kappa": 1e-9, "initial": "0.3*cos(256*pi*x)"}
    case = Case("fine", Definition(**keys))
    reference = fresh_reference(case)
    exact = 2 * (1e-6 / 4 * (0.3 * 256 * np.pi) ** 2 + (1 - 0.3**2 + 3 / 8 * 0.3**4) / 4)
    assert reference.energy[0] == pytest.approx(exact)
    scores = score(case.definition.problem, reference.u, reference)
    assert (scores.energy, scores.energy_error, scores.energy_rise, scores.rel_l2) == (None, None, None, 0)


def test_a_solution_that_decays_to_nothing_has_finite_scores():
    case = Case("dying", Definition(equation="cahn-hilliard", alpha=0.02, kappa=1, initial="0.1*cos(4*pi*x)"))
    reference = fresh_reference(case)
    assert np.abs(reference.u[-1]).max() < 1e-10
    assert max(score(case.definition.problem, reference.u + 1e-6, reference).rel_l2_by_time) < 0.02


def test_scores_by_hand():
    problem = cahn_hilliard(1, 1, "1")
    t, x = np.linspace(0, 1, 201), np.linspace(-1, 1, 512, endpoint=False)
    reference, u = (
        Reference(t, x, np.ones((201, 512)), 0, 0, mass=np.full(201, 2), energy=np.zeros(201)),
        np.ones((201, 512)),
    )
    u[100] = 3
    scores = score(problem, u, reference)
    assert scores.rel_l2 == pytest.approx(2 / np.sqrt(201))
    assert scores.rel_l2_by_time[99:102] == [0, pytest.approx(2), 0]
    assert (scores.max_error, scores.mass_drift, scores.energy_error, scores.energy_rise) == (2, 4, 32, 32)
    assert score(problem, u * 1e200, reference) is None
