import json
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from team import POLICY, Member

from scratch import sealed_environment

FORMATS = ("text", "json", "markdown", "html", "sarif")
TITLES = [
    "<script>alert(1)</script><img src=x onerror=alert(2)>",
    "a | b \\| c",
    "red \x1b[31m\x1b]0;title\x07 \x9b2J \u202eevil",
    "[link](https://example.com) ![i](x) **bold** `code` &amp; {{ 7 * 7 }}",
]


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.replace("\u200b", ""))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Awkward titles, and a claim of most statuses. Every private word holds `zq`."""
    folder = tmp_path_factory.mktemp("reports")
    project = Member.create(folder / "zqproject", sealed_environment(folder / "home"))
    project.env |= {"GIT_AUTHOR_NAME": "zqAuthor | *x*", "GIT_AUTHOR_DATE": "2024-03-01T12:00:00Z"}
    project.git("config", "user.email", "zq@example.com")
    tasks = "specs/zq|<b>/tasks.md"
    project.configure(**POLICY)
    project.write("src/fees.py", "CAP = 900\n")
    lines = [f"T{n} {title}" for n, title in enumerate(TITLES)]
    lines += ["ZQ-1 zqWaived verify: `false zq`", "ZQ-2 zqFailed verify: `echo zqold`"]
    project.edit(tasks, "".join(f"- [ ] {line}\n" for line in lines))
    project.git("tag", "zqv1")
    project.edit(tasks, project.read(tasks).replace("echo zqold", "echo zqout; false"))
    project.env["GIT_AUTHOR_DATE"] = "2024-09-01T12:00:00Z"
    project.write("tasks/tasks.json", "{zqbroken")
    project.edit(tasks, project.read(tasks).replace("[ ]", "[x]"), "zqSubject\n\nEdikt-Witness: path:zqabsent")
    project.edikt("override", f"{tasks}#ZQ-1", "--since", "zqv1", "--reason", "zqReason <i>", "--yes")
    project.edikt("audit", "--rerun", check=False)
    return project


def report(project, format, *args):
    return project.edikt("audit", "--format", format, *args, check=False).stdout


@pytest.mark.parametrize("format", FORMATS)
def test_no_control_character_reaches_a_report(project, format):
    shown = report(project, format)

    assert "zq" in shown and not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", shown)


def test_json_keeps_titles_as_typed(project):
    assert [claim["title"] for claim in json.loads(report(project, "json"))["claims"]][:4] == TITLES


def test_the_table_gives_status_author_date_and_totals(project):
    shown = report(project, "text")

    assert re.search(
        rf"✓  proven +{project.rev()[:10]}  2024-09-01  zqAuthor \| \*x\*  recorded +specs/", shown
    )
    assert "6 claims: 4 proven, 1 overridden, 1 failed" in shown and "Proven: 4 only by a shared check" in shown
    assert r"red \x1b[31m" in shown


def test_markdown_renders_titles_as_text_in_their_own_cells(project):
    page = Page(MarkdownIt().enable("table").render(report(project, "markdown")))
    tags = [tag for tag, _ in page.tags]

    assert set(tags) == {"h2", "p", "table", "thead", "tbody", "tr", "th", "td", "ul", "li"}
    assert tags.count("td") == 6 * tags.count("th")
    assert {TITLES[0], TITLES[1], TITLES[3], "zqAuthor | *x*", "specs/zq|<b>/tasks.md#T0"} <= set(page.texts)


def test_the_page_is_self_contained_and_titles_stay_text(project):
    source = report(project, "html")
    page = Page(source)

    assert not {"script", "img", "a", "link"} & {tag for tag, _ in page.tags}
    assert not any({"src", "href"} & attributes.keys() for _, attributes in page.tags)
    assert {TITLES[0], TITLES[1], TITLES[3]} <= set(page.texts)
    assert "&#" not in source.partition("</style>")[0], "CSS does not read character references"


def test_the_page_has_totals_then_a_timeline_then_each_claim(project):
    source = report(project, "html")
    tags = Page(source).tags

    assert source.index("<fieldset") < source.index("Timeline") < source.index("<details")
    assert [a.get("id") for tag, a in tags if tag == "input"] == [None, "proven", "overridden", "failed"]
    assert [a["class"] for tag, a in tags if tag == "details"] == ["failed", "overridden", *["proven"] * 4]
    assert "<code>echo zqold</code>" in source and "prefers-color-scheme: dark" in source


@pytest.mark.parametrize("format", FORMATS)
def test_anonymize_leaves_no_name_path_or_title(project, format):
    shown = report(project, format, "--anonymize", "--rerun")

    assert "failed" in shown
    assert not re.search(r"zq|alert|specs|fees|tasks\.|example\.com", shown, re.I)


def test_a_range_without_claims(project):
    assert "no claims" in report(project, "text", "zqv1") and "no claims" in report(project, "markdown", "zqv1")
    assert "Nothing was claimed" in report(project, "html", "zqv1")
