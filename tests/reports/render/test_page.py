"""The page, alone in a folder, opened from file:// in headless Chromium."""

import shutil
import tomllib

import pytest
from playwright.sync_api import expect, sync_playwright
from synthetic_runs import GENTLE, HOSTILE

from references.cases import Definition
from reports.render.escaping import one_line

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")


@pytest.fixture(scope="module")
def visit(full_report, tmp_path_factory):
    alone = shutil.copy(full_report / "index.html", tmp_path_factory.mktemp("page") / "index.html")
    requests, complaints = [], []
    with sync_playwright() as driver:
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
    visit[0].set_viewport_size({"width": 1280, "height": 720})
    visit[0].emulate_media(color_scheme="light")
    visit[0].get_by_role("link", name="spinodal", exact=True).click()
    return visit[0]


@pytest.fixture
def board(page):
    page.locator(".links").get_by_role("link", name="gentle").click()
    return page.locator(".problem .board", has_text="gentle, 60 s")


def test_the_first_screen_shows_the_solution_and_who_won(page):
    verdict, picture = page.locator(".verdict").first, page.locator(".cards img").first
    assert (
        "network track: apm (optimizer=soap) wins with 2.0e-5; apm is next, at 120 times that" in verdict.inner_text()
    )
    for width, height in ((1280, 720), (390, 750)):
        page.set_viewport_size({"width": width, "height": height})
        assert all((box := each.bounding_box())["y"] + box["height"] < height for each in (verdict, picture))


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
    assert board.locator("tfoot td.method").all_inner_texts() == yardsticks
    assert after_clicking("Max") == [soap, "apm", "causal !", *yardsticks]
    assert after_clicking("Method") == ["apm", soap, "causal !", *yardsticks]


def test_a_row_gives_its_spread_failure_and_verdict(board):
    board.wait_for()

    def cells(name):
        return board.locator("tbody tr", has=board.page.get_by_text(name, exact=True)).locator("td").all_inner_texts()

    assert cells("apm")[2:9] == ["2.50e-3", "4", "adam", "12,345", "0", "1.00e-3", "4.00e-3"]
    assert cells("causal !")[-1] == "none tested" and "seed 3 diverged: the loss is not" in board.inner_text()
    assert cells("apm (optimizer=soap)")[-1] == "no verdict"
    assert "So short a budget is not the paper's" in board.inner_text()


def test_a_methods_link_opens_its_entry(page, board):
    board.get_by_role("link", name="apm (optimizer=soap)").click()
    command = page.locator(":target .command")
    command.wait_for(state="visible")
    assert "--set optimizer=soap" in command.inner_text()
    assert page.locator(":target img").count() == 2


def test_every_row_has_its_figures_and_a_case_s_file_comes_with_its_command(page, board):
    assert page.locator(".entry:not(:has(img + figcaption))").count() == 0
    board.get_by_role("link", name="apm", exact=True).click()
    with page.expect_download() as saving:
        page.locator(":target").get_by_role("link", name="gentle.toml").click()
    assert saving.value.suggested_filename == "gentle.toml"
    assert Definition.model_validate(tomllib.loads(saving.value.path().read_text())) == GENTLE.definition


def test_every_link_leads_somewhere(page, full_report):
    links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => '#' + element.id)")
    assert {"#budgets", "#ablation", "#optimizers"} <= {link for link in links if link[0] == "#"} <= set(ids)
    assert len(ids) == len(set(ids))
    files = [full_report / link for link in links if not link.startswith(("#", "data:"))]
    assert all(path.is_file() for path in files) and {".pdf", ".bib", ".csv"} <= {path.suffix for path in files}


def test_the_reader_picks_the_methods_against_time(page):
    page.get_by_role("link", name="Time to accuracy").click()
    expect(page.locator(".curve:visible")).to_have_count(3)
    page.get_by_role("button", name="None").click()
    page.get_by_label("causal").check()
    assert page.locator(".curve:visible title").all_text_contents() == ["causal: 3.50e-1 in 60 s"]


def test_users_text_is_text(page):
    assert one_line(HOSTILE) in page.locator(".method h1").all_text_contents()
    assert page.locator("[onerror]").count() == 0


@pytest.mark.parametrize("width", [360, 700, 1100])
def test_no_view_scrolls_sideways_and_the_error_is_always_in_sight(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    for view in page.locator(".view").all():
        page.evaluate("id => location.hash = id", view.get_attribute("id"))
        view.wait_for()
        assert page.locator(".view:visible").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert all(cell.is_visible() for cell in view.locator(".board td.median").all())


def test_it_has_a_dark_theme(page):
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 24, 27)")
