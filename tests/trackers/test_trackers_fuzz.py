"""Whatever a tracker holds, reading it gives items or a MalformedError."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_trackers import OWN, SAMPLES, items

from edikt_git.documents import load_yaml
from edikt_git.errors import MalformedError
from edikt_git.trackers.identity import match
from edikt_git.trackers.pages import _plain_head

PIECES = [
    *"\n\n\t []{}|:-#*`'\",&!>\\~@\0\x85\u2028✅İ²", "```\n", "---\n", "- [x] ", "null", "[]", "{}", "1e999",
    "\\ud800", "verify: `a`", "status: ", "<<: ", "? ", "&a ", "*a", "AC-1", "Phase ", "\n  - ", "\n## ",
]  # fmt: skip
KEYS = ["tasks", "userStories", "features", "development_status", "work", "subtasks", "phases", "criteria"]
KEYS += ["requirements", "id", "title", "status", "passes", "verify", "witness", "branchName", "description"]


def check(path, text):
    try:
        found = items(path, text, OWN)
    except MalformedError as error:
        assert (error.problem.file, error.problem.line > 0) == (path, True)
        return
    assert all(item.id and 0 < item.line <= len(text.splitlines()) + 1 for item in found)
    assert all(f"{item.name} {item.title} {item.text}".encode() for item in found)
    assert all(was == item for was, item in match(found, found))


@pytest.mark.parametrize("path", SAMPLES)
def test_damaged_samples(path):
    dice = random.Random(path)
    for _ in range(400):
        text = SAMPLES[path][0]
        for _ in range(dice.randint(1, 4)):
            at = dice.randrange(len(text) + 1)
            text = text[:at] + dice.choice(PIECES) + text[at + dice.choice([0, 0, 1, 8]) :]
        check(path, text)


@settings(max_examples=200)
@given(
    st.recursive(
        st.sampled_from([None, True, 1, 1.5, "", "done", "\ud800"]),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
        max_leaves=15,
    )
)
def test_documents_of_any_shape(document):
    for path in [*SAMPLES, "work.yaml", "work.json"]:
        if not path.endswith(".md"):
            check(path, json.dumps(document))


def test_the_quick_reading_of_frontmatter_agrees_with_yaml():
    dice, quick = random.Random(1), 0
    bits = [*"aaab  '\":#[],./-1é>\\", "''", ">-\n  ", "\n  - ", "\n  ", "null", "\nid: ", "\n"]
    for _ in range(30_000):
        source = (
            "\ntitle:" + dice.choice([" ", " ", ""]) + "".join(dice.choices(bits, k=dice.randint(1, 6))) + "\n"
        )
        if (head := _plain_head(source, ("title",))) is not None:
            quick += 1
            assert head["title"].strip() == load_yaml(source, "task.md")["title"].strip(), source
    assert quick > 1000
