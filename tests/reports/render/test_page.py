"""The page, alone in a folder, opened from file:// in headless Chromium."""

import shutil

import pytest
from synthetic_runs import HOSTILE

from reports.render.escaping import one_line

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")


@pytest.fixture(scope="module")
def visit(full_report, tmp_path_factory):
    playwright = pytest.importorskip("playwright.sync_api")
    alone = shutil.copy(full_report / "index.html", tmp_path_factory.mktemp("page") / "index.html")
    requests, complaints = [], []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(offline=True)
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        page.goto(alone.as_uri())
        yield page, requests, complaints
        browser.close()


@pytest.fixture
def page(visit):
    return visit[0]


@pytest.fixture
def board(page):
    return page.locator(".board", has_text="gentle, 60 s")


def test_it_needs_no_other_file_and_no_network(visit):
    page, requests, complaints = visit
    assert [url for url in requests if not url.startswith("data:")] == [page.url.partition("#")[0]]
    assert not complaints
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) > 10
    assert all(widths)


def test_headings_sort_by_value_and_the_yardsticks_stay_below(board):
    def after_clicking(heading):
        board.get_by_role("button", name=heading).click()
        return board.locator("td.method").all_inner_texts()

    soap, yardsticks = "apm (optimizer=soap)", ["held still", "spectral solver"]
    assert after_clicking("Steps") == [soap, "apm", "causal !", *yardsticks]
    assert after_clicking("Steps") == ["causal !", "apm", soap, *yardsticks]
    assert after_clicking("Max") == [soap, "apm", "causal !", *yardsticks]
    assert after_clicking("Method") == ["apm", soap, "causal !", *yardsticks]


def test_a_row_gives_its_spread_failure_and_verdict(board):
    def cells(name):
        return board.locator("tbody tr", has=board.page.get_by_text(name, exact=True)).locator("td").all_inner_texts()

    assert cells("apm")[2:8] == ["4", "0", "2.50e-3", "1.00e-3", "4.00e-3", "2.50e-3 ± 1.3e-3"]
    assert cells("causal !")[-2:] == ["seed 3 diverged: the loss is not finite", "none tested"]
    assert cells("apm (optimizer=soap)")[-1] == "no verdict"
    assert "So short a budget is not the paper's" in board.inner_text()


def test_a_methods_link_opens_its_entry(page, board):
    board.get_by_role("link", name="apm (optimizer=soap)").click()
    command = page.locator(":target .command")
    command.wait_for(state="visible")
    assert "--set optimizer=soap" in command.inner_text()
    assert page.locator(":target img").count() == 2


def test_every_link_leads_somewhere(page):
    targets = page.evaluate("[...document.links].map(link => link.hash.slice(1))")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert {"budgets", "ablation", "optimizers"} <= set(targets) <= set(ids)
    assert len(ids) == len(set(ids))


def test_users_text_is_text(page):
    assert one_line(HOSTILE) in page.locator("#methods h3").all_inner_texts()
    assert page.locator("[onerror]").count() == 0


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
