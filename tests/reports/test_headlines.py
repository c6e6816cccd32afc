import re

import pytest
from PIL import Image
from synthetic_runs import CASE1, CASE2, GPU, save, seeds

from reports import headlines
from reports.analysis.ranking import rank
from reports.analysis.standings import published_standings, standings_of
from reports.render.tables import leaderboard_markdown
from reports.store.results import load_results

STALE = "run `python -m reports.headlines`"
SITES = [runs.parent for runs in sorted(headlines.PUBLISHED.glob("*/runs"))]


def cells(text):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("| ")]


@pytest.mark.parametrize("page", headlines.PAGES, ids=lambda page: page.name)
def test_a_page_s_tables_are_those_of_the_published_records(page):
    text = page.read_text("utf-8")
    assert headlines.TABLE.search(text)
    assert headlines.with_current_tables(text) == text, STALE


def test_the_figure_is_that_of_the_published_records():
    boards = headlines.figure_boards()
    assert len(boards) == 2
    with Image.open(headlines.FIGURE) as figure:
        assert figure.text["content"] == headlines.figure_content(boards), STALE


@pytest.mark.parametrize("site", SITES, ids=lambda site: site.name)
def test_a_published_site_shows_its_records_and_each_names_its_commit(site):
    results = load_results([site])
    assert (site / "leaderboard.md").read_text("utf-8") == leaderboard_markdown(rank(results))
    assert all(result.record.provenance.commit and not result.record.provenance.dirty for result in results)


def test_the_package_carries_the_published_rows():
    assert published_standings() == standings_of(rank(load_results(SITES))), STALE


def test_all_that_is_published_stays_under_30_mb():
    committed = [*headlines.PUBLISHED.glob("*/runs/*/*"), *headlines.PUBLISHED.glob("*/*.md")]
    assert 0 < sum(path.stat().st_size for path in committed) < 30e6


def test_a_table_by_hand(tmp_path):
    records = [
        *seeds("apm", [0.3, 0.01, None], case=CASE1),
        *seeds("tcas", [0.002, 0.004, 0.009], case=CASE1),
        *seeds("apm", [0.9], case=CASE2, hardware=GPU),
        *seeds("left-out", [0.1]),
    ]
    save(tmp_path / "site", records)
    page = "Before\n<!-- table: site case1 case2 -->\nstale\n<!-- end -->\nAfter\n"
    text = headlines.with_current_tables(page, tmp_path)
    assert cells(text) == [
        ["Method", "case1, 60 s", "case2, 60 s"],
        ["tcas", "4.0e-3", ""],
        ["apm", "3.0e-1", "(9.0e-1)"],
        ["*held still*", "4.6e-1", "4.6e-1"],
        ["*spectral solver*", "3e-11 in 1.5 s", "3e-11 in 1.5 s"],
    ]
    assert re.search(
        r"case1, 60 s: medians of seeds 0-2 on Test CPU.*\ncase2, 60 s: medians of seed 0 on Test GPU", text
    )
    assert re.fullmatch(r"Before\n.*After\n", text, re.DOTALL) and "stale" not in text
    assert headlines.with_current_tables(text, tmp_path) == text


def test_figures_beside_the_paper_s_by_hand(tmp_path):
    ladder = seeds("causal-adaptive", [0.3], case=CASE1)
    full_length = seeds("apm", [0.001, 0.009, 0.02], case=CASE1, budget_steps=400_000, steps=400_000)
    save(tmp_path / "site", [*ladder, *full_length, *seeds("piratenet", [0.1], case=CASE1)])
    text = headlines.with_current_tables("<!-- beside: site case1 -->\n<!-- end -->\n", tmp_path)
    at_97 = f"{ladder[0].scores.rel_l2_by_time[194]:.1e}".replace("e-0", "e-")
    assert cells(text)[1:] == [
        ["causal-adaptive", "case1", "0.97", "1.1e-1", at_97, "seed 0", "1,000", "no verdict: shortened, one seed"],
        ["apm", "case1", "all", "5.0e-3", "9.0e-3", "seeds 0-2", "400,000", "reproduced"],
    ]
    assert "On Test CPU (1 core), with JAX 0.10.2, at ccccccc." in text
