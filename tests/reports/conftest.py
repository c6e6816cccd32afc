import pytest
from synthetic_runs import GENTLE, HOSTILE, make_record, save, seeds

from references.cases import Case
from reports.render import gallery
from reports.render.report import write_report
from reports.store.results import load_results


@pytest.fixture
def no_figures(monkeypatch):
    """For tests of everything else: drawing is nearly all of a report's time."""
    monkeypatch.setattr(gallery.Gallery, "subjects", lambda _: [])


@pytest.fixture(scope="session")
def hostile_records():
    """Awkward text in every field that a user or a stranger can fill."""
    options = {
        "case": Case(HOSTILE, GENTLE.definition),
        "hardware": {"kind": "cpu", "model": HOSTILE, "slice": HOSTILE},
        "changed": {HOSTILE: HOSTILE},
        "budget_steps": 10,
        "method": dict.fromkeys(("description", "citation", "optimizer", "precision", "file"), HOSTILE),
    }
    return [
        make_record(HOSTILE, 0.2, 0, **options),
        make_record(HOSTILE, None, 1, stop_reason=HOSTILE, **options),
    ]


@pytest.fixture(scope="session")
def full_report(tmp_path_factory, private_cache, hostile_records):
    """A report with every kind of figure."""
    records = [
        *seeds("apm", [0.001, 0.002, 0.003, 0.004], steps=900),
        *seeds("causal", [0.2, 0.3, 0.4, None], loss=1e-6, steps=10_000),
        *seeds("apm", [2e-5], changed={"optimizer": "soap"}, steps=80),
        *seeds("apm", [0.05], seconds=15, train=15),
        *hostile_records,
    ]
    folder = save(tmp_path_factory.mktemp("results"), records, solutions=True)
    write_report(load_results([folder]), folder / "report")
    return folder / "report"
