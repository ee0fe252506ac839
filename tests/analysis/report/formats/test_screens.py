"""The page on a phone, in the dark, on paper and from the keyboard, in Chromium and in Firefox."""

import subprocess

import pytest

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.report.figures import spread
from solverbench_analysis.report.figures.context import FigureContext
from solverbench_analysis.report.formats.page import EmbeddedFigure, page
from solverbench_analysis.report.view import View
from support.browser import open_page
from support.firefox import open_firefox
from support.studies import timed_study

NAMES = [f"a_solver_with_a_long_name_{letter}" for letter in "ABCDEFGH"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    study = timed_study(NAMES, 40, control=NAMES[0])
    view = View(study, analyze(study))
    figures = [EmbeddedFigure.of(one, one.plot.to_bytes("svg")) for one in spread.solved(FigureContext(view))]
    path = tmp_path_factory.mktemp("page") / "report.html"
    path.write_text(page(view, figures), encoding="utf-8")
    return path.as_uri()


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with open_page() if request.param == "chromium" else open_firefox() as opened:
        yield opened


def visit(browser, address, width=1200, scheme="light"):
    browser.set_viewport_size({"width": width, "height": 800})
    browser.emulate_media(color_scheme=scheme)
    browser.goto(address)


def text(browser, selector):
    return browser.evaluate(f"document.querySelector('{selector}').textContent")


def test_on_a_phone_nothing_is_hidden_tiny_or_apart_from_its_labels(browser, address):
    visit(browser, address, 375)  # Firefox's window goes no narrower than 500
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth && innerWidth <= 500")
    assert browser.evaluate(
        "[...document.querySelectorAll('nav a')].every(a => a.getBoundingClientRect().right <= innerWidth)"
    )
    smallest_points, figure_points = 7, 6.5 * 72
    assert browser.evaluate("document.images[0].width") * smallest_points / figure_points > 10
    assert (
        browser.evaluate(
            "(svg => svg.clientWidth / svg.viewBox.baseVal.width)(document.querySelector('#scatter svg'))"
        )
        > 0.99
    )

    slips = browser.evaluate("""(box => {
        box.scrollTo(200, 300);
        const frame = box.getBoundingClientRect();
        const [label, corner] = ['tbody tr:last-child td', 'th'].map(s => box.querySelector(s).getBoundingClientRect());
        const apart = [label.left - frame.left, corner.left - frame.left, corner.top - frame.top];
        return [box.scrollLeft - 200, box.scrollTop - 300, ...apart];
    })(document.querySelector('#differences .scroll'))""")
    assert slips == pytest.approx([0] * 5, abs=2)


def test_it_follows_a_dark_screen(browser, address):
    colours = """[['body', 'backgroundColor'], ['td', 'backgroundColor'], ['td', 'color'], ['.curve-3 path', 'stroke']]
        .map(([selector, property]) => getComputedStyle(document.querySelector(selector))[property])
        .map(colour => d3.lab(colour).l / 100)"""
    visit(browser, address)
    assert [value > 0.5 for value in browser.evaluate(colours)] == [True, True, False, False]
    visit(browser, address, scheme="dark")
    assert [value > 0.5 for value in browser.evaluate(colours)] == [False, False, True, True]
    assert "invert" in browser.evaluate("getComputedStyle(document.images[0]).filter")


def test_the_keyboard_does_it_all(browser, address):
    visit(browser, address)
    browser.press("select[data-side='1']", "ArrowDown")
    assert text(browser, "#pair .versus").startswith(f"{NAMES[0]} against {NAMES[2]}.")

    browser.press("#scatter", "End")
    named = text(browser, "#point button")
    browser.press("#scatter", "Enter")
    assert text(browser, "#instance h3") == f"{named}Close"
    browser.press("#instance", "Escape")
    assert browser.evaluate("document.activeElement.id") == "scatter"

    for _ in range(2):
        browser.press("#differences th span", "Enter")
    assert text(browser, "#differences tbody button") == "i39"

    browser.press("#shown input", "Space")
    assert "best of the 7 that are shown" in text(browser, "#curve-caption")


def printed_text(browser):
    return subprocess.run(
        ["pdftotext", "-", "-"], input=browser.pdf(), capture_output=True, check=True
    ).stdout.decode()


def test_print_has_the_folded_tables(browser, address):
    visit(browser, address)
    assert browser.evaluate("!document.querySelector('#table-omnibus').closest('details').open")
    printed = printed_text(browser)
    assert all(
        title in printed for title in ("Omnibus tests.", "All pairs.", "Per instance.", "Aligned ranks")
    )
