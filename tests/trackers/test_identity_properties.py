"""Shuffling, moving and reformatting never create or hide a claim."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_trackers import items

from edikt_git.trackers import identity
from edikt_git.trackers.words import plain

# Few words, so that titles are often alike.
TITLES = st.lists(st.sampled_from(["add", "cap", "late", "fee", "test", "loan", "2"]), min_size=1, max_size=4)
STATES = st.sampled_from([(False, False), (False, True), (True, True), (True, False)])  # Before and after.
WORK = st.dictionaries(TITLES.map(" ".join), STATES, min_size=1, max_size=8)


def checklist(feature, entries, dice):
    folder = dice.choice(["openspec/changes/", "openspec/changes/archive/2026-03-01-", ".kiro/specs/"])
    lines = []
    for n, (title, done) in enumerate(entries, dice.randint(1, 3)):
        box = dice.choice(["- ", "* ", "  + ", "1. "]) + (dice.choice(["[x]", "[X]"]) if done else "[ ]")
        words = dice.choice([title, title.upper(), f"**{title}**", f'"{title}".', title.replace(" ", "  ")])
        lines.append(f"{box} {dice.choice([f'1.{n}', f'T00{n}'])} {words}")
    return {f"{folder}{feature}/tasks.md": dice.choice(["\n", "\r\n", "\n\n"]).join(lines)}


def ralph(feature, entries, dice):
    first = dice.randint(1, 3)
    stories = [{"id": f"US-{n}", "title": t, "passes": done} for n, (t, done) in enumerate(entries, first)]
    document = {"userStories": stories, "branchName": feature}
    text = json.dumps(document, indent=dice.choice([None, 2]), sort_keys=dice.random() < 0.5)
    return {dice.choice(["prd.json", f"archive/{feature}/prd.json"]): text}


def backlog(feature, entries, dice):
    prefix, folder, quote = (
        dice.choice(["task", "LN"]),
        dice.choice(["tasks", "completed"]),
        dice.choice("'\" "),
    )
    return {
        f"backlog/{folder}/{prefix}-{n}.md": f"---\nid: {prefix}-{n}\ntitle: {quote}{title}{quote}\n"
        f"status: {quote}{'Done' if done else 'To Do'}{quote}\n---\n"
        for n, (title, done) in enumerate(entries)
    }


def version(write, feature, work, side, dice):
    entries = [(title, states[side]) for title, states in work.items()]
    dice.shuffle(entries)
    return [item for path, text in write(feature, entries, dice).items() for item in items(path, text)]


def claimed(before, after):
    return [item for was, item in identity.match(before, after) if item.done and not (was and was.done)]


@pytest.mark.parametrize("write", [checklist, ralph, backlog])
@settings(max_examples=150)
@given(WORK, st.sampled_from(["fees", "renamed"]), st.randoms(use_true_random=True))
def test_the_claims_are_exactly_the_ticks(write, work, name, dice):
    found = claimed(version(write, "fees", work, 0, dice), version(write, name, work, 1, dice))

    assert sorted(plain(item.title) for item in found) == sorted(t for t in work if work[t] == (False, True))


@settings(max_examples=150)
@given(st.lists(WORK, min_size=2, max_size=4), st.randoms(use_true_random=True))
def test_features_that_share_titles_keep_their_own_ticks(features, dice):
    before, after = (
        [item for n, work in enumerate(features) for item in version(checklist, f"f{n}", work, side, dice)]
        for side in (0, 1)
    )

    assert {(item.scope, plain(item.title)) for item in claimed(before, after)} == {
        (f"f{n}", title) for n, work in enumerate(features) for title in work if work[title] == (False, True)
    }


@given(WORK, WORK, st.randoms(use_true_random=True))
def test_one_done_item_never_excuses_two(old, new, dice):
    pairs = identity.match(
        version(checklist, "a", old, 0, dice), version(checklist, dice.choice("ab"), new, 1, dice)
    )
    used = [was for was, _ in pairs if was]

    assert len(pairs) == len(new)
    assert len(used) == len(set(used))


def test_rewording_everything_takes_a_linear_number_of_comparisons(monkeypatch):
    calls, likeness = [], identity._likeness
    monkeypatch.setattr(identity, "_likeness", lambda *pair: calls.append(pair) or likeness(*pair))
    before, after = (
        items("specs/1/tasks.md", "".join(f"- [x] Shelve the books of aisle {n} {end}\n" for n in range(2000)))
        for end in ("", "again")
    )

    assert claimed(before, after) == []
    assert len(calls) <= 2 * 2000
