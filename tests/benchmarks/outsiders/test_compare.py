import io

import pytest
from rich.console import Console
from synthetic_runs import CASE1, CPU, GPU, make_record, seeds, unsaved

from benchmarks.outsiders.comparison import comparisons
from benchmarks.outsiders.pace import Pace, measure_pace
from benchmarks.planning.releases import read_releases
from reports.analysis.ranking import rank
from reports.analysis.standings import standings_of
from reports.store.record import Hardware, write_record

LAPTOP = Hardware(kind="cpu", model="Laptop", slice="1 core")


def published(*groups):
    return standings_of(rank(unsaved([record for group in groups for record in group])))


def sheets(rows, pace, **options):
    (board,) = rank(unsaved(seeds("mine", [1e-9], hardware=LAPTOP, **options)))
    return list(comparisons(board, rows, lambda *_: pace))


def test_seconds_give_an_estimate_with_its_spread_and_no_rank():
    rows = published(
        seeds("apm", [1e-1], seconds=10), seeds("apm", [1e-3], seconds=100), seeds("apm", [1], hardware=GPU)
    )
    (sheet,) = sheets(rows, Pace(0.25, 0.5, 1), seconds=80)
    assert sheet.cells == [
        ["yours: mine", "1", "1.00e-9", "80 s", "", ""],
        ["apm", "1", "1.00e-3", "100 s", "about 200 s (100 to 400)", "about 6.3e-3 (1.6e-3 to 2.5e-2)"],
        ["apm", "1", "1.00e-1", "10 s", "about 20 s (10 to 40)", "about 6.3e-3 (1.6e-3 to 2.5e-2)"],
    ]
    assert "#" not in sheet.headings and "no rank" in sheet.note
    assert sheets(rows, None, seconds=80)[0].headings == ["Method", "n", "Median", "Budget"]


def test_steps_compare_as_they_are_within_one_optimizer():
    rows = published(seeds("apm", [0.1], budget_steps=500, hardware=GPU), seeds("x", [1], changed={"optimizer": "lm"}))
    (sheet,) = sheets(rows, None, budget_steps=500)
    assert [line[:3] for line in sheet.cells] == [["yours: mine", "1", "1.00e-9"], ["apm", "1", "1.00e-1"]]


class Slowed:
    """A venue that takes a third as many steps a second as the published machine did."""

    hardware = LAPTOP

    def capacity(self):
        return 1

    def execute(self, job, folder, stop, on_event):
        steps = {"apm": 1000, "tcas": 500, "rba": 1100}[job.run.method.name]
        write_record(folder, make_record(steps=steps, train=3).model_copy(update=dict(job.run)))


def test_the_pace_is_that_of_steps_of_the_same_version():
    versions = {name: release.version(release.defaults) for name, release in read_releases().items()} | {"ntk": 99}
    names = ("ntk", "apm", "tcas", "rba")
    rows = published(
        *(seeds(n, [0.1], case=CASE1, hardware=CPU, steps=60_000, method={"version": versions[n]}) for n in names)
    )
    pace = measure_pace(rows, Slowed(), Console(file=io.StringIO()))
    assert (pace.low, pace.middle, pace.high) == pytest.approx((1 / 6, 1 / 3, 0.4))
