"""The report's page, in a real browser."""

import json

import pytest
import reports
from browser import PROGRAM, Browser
from reports import AUTHOR, FORGE, REASON, TITLES, many, report, typed

from edikt_git.report import html

project = reports.project
pytestmark = pytest.mark.skipif(not PROGRAM, reason="chromium is not on PATH")

UNFOLD = "document.querySelectorAll('details').forEach((part) => (part.open = true))"
MARKUP = '"><img src=x onerror=alert(4)></option></script>'


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as started:
        yield started


@pytest.fixture
def page(project, tmp_path):
    """git strips angle brackets from a name, so those go into the JSON."""
    found = json.loads(report(project, "json"))
    first = found["claims"][0]
    first |= {"author": MARKUP, "pinned_by": [MARKUP], "strength": "pinned", "date": "2024-01-01T00:00:00Z"}
    first["trace"] = {
        "verdict": "doubtful",
        "files": [MARKUP],
        "reasons": [{"code": "unrelated", "text": MARKUP}],
    }
    found["dropped"] = [
        dict.fromkeys(["file", "id", "title", "why"], MARKUP) | {"commit": first["commit"], "line": 1}
    ]
    (tmp_path / "report.html").write_text(html.render(typed(found)))
    return tmp_path / "report.html"


def visible(browser, selector):
    found = f"[...document.querySelectorAll({selector!r})].filter((node) => node.checkVisibility())"
    return browser.value(f"{found}.map((node) => node.innerText.replace(/\\s+/g, ' '))")


def choose(browser, name, text):
    browser.value(f"""{{
        const list = document.forms[0].elements[{name!r}];
        list.value = [...list.options].find((option) => option.text === {json.dumps(text)}).value;
        list.dispatchEvent(new Event("input", {{ bubbles: true }}));
    }}""")
    return visible(browser, ".feature .claim > summary")


def test_markup_stays_text_and_nothing_is_fetched(browser, page, project):
    browser.open(page)
    browser.value(UNFOLD)
    text = browser.value("document.body.innerText")

    assert all(words in text for words in (TITLES[0], TITLES[1], TITLES[3], AUTHOR, REASON, MARKUP))
    assert browser.value("[document.images.length, document.scripts.length]") == [0, 1]
    assert set(browser.value("[...document.links].map((link) => link.href)")) == {
        FORGE + project.rev(name) for name in ("HEAD", "zqv1")
    }
    assert [sent["request"]["url"] for sent in browser.reported("Network.requestWillBeSent")] == [page.as_uri()]
    assert not browser.reported("Log.entryAdded") and not browser.reported("Runtime.exceptionThrown")
    assert visible(browser, "h2")[:4] == [
        "Claims by strength", "The work behind them", "Claims over time", "Needs a person",
    ]  # fmt: skip


def test_each_filter_leaves_only_its_claims(browser, page):
    browser.open(page)

    for name, text, id in [
        ("verdict", "failed", "ZQ-2"), ("strength", "traced", "ZQ-4"), ("work", "missing", "ZQ-3"),
        ("author", MARKUP, "T0"),
    ]:  # fmt: skip
        (shown,) = choose(browser, name, text)
        assert id in shown and visible(browser, "output") == ["1 of 8 claims"]
        assert all(id in concern for concern in visible(browser, ".concern .claim"))
        assert not choose(browser, name, "any")


def test_the_keyboard_searches_and_unfolds(browser, page):
    browser.open(page)

    def tab_to(selector):
        for _ in range(30):
            browser.press("Tab", 9)
            if browser.value(f"document.activeElement.matches({selector!r})"):
                return

    tab_to("input")
    browser.call("Input.insertText", text="ZQCAP.py")
    tab_to(".claim > summary")
    browser.press("Enter", 13, "\r")

    (shown,) = visible(browser, ".claim")
    assert shown.startswith("traced ZQ-4") and "Files src/zqcap.py" in shown


def test_it_reads_on_a_phone_in_the_dark_and_without_its_script(browser, page):
    browser.open(page, width=320, scheme="dark", scripts=False)

    assert not visible(browser, "form") and "ZQ-2 zqFailed" in visible(browser, ".concern .claim")
    browser.value(UNFOLD)
    assert browser.value("document.documentElement.scrollWidth") == 320
    assert browser.value("getComputedStyle(document.body).backgroundColor") == "rgb(17, 21, 26)"


def test_print_unfolds_the_features_and_folds_them_again(browser, page):
    browser.open(page)
    count = "document.querySelectorAll('.feature[open]').length"
    browser.value(f"addEventListener('beforeprint', () => (window.printed = {count}))")

    browser.call("Page.printToPDF")

    assert browser.value(f"[window.printed, {count}]") == [1, 0]


def test_5000_claims_open_folded(browser, project, tmp_path):
    (file := tmp_path / "large.html").write_text(html.render(typed(many(project, 5000))))

    browser.open(file)

    assert browser.value("document.querySelectorAll('.feature .claim').length") == 5000
    assert len(visible(browser, ".concern .claim")) == 6 and not browser.value(
        "!!document.querySelector('[open]')"
    )
