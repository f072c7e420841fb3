"""The histories of three public projects, against model-labelled counts."""

import json

import pytest
from test_trackers import USUAL

from edikt_git.git.diffs import commits, walk
from edikt_git.git.repo import Repo
from edikt_git.trackers.claims import compare

# Labelled 0, but the next feature's one story arrives with "passes": true, and born done is a claim.
CORRECTED = {"c8335ea": 1}


@pytest.mark.parametrize("name", ["openspec", "ralph", "backlog"])
def test_a_real_history_makes_the_expected_claims(name, shared, empty):
    cases = json.loads((shared / "real/expected.json").read_text())
    expected = {c["commit"]: CORRECTED.get(c["commit"], c["claims"]) for c in cases if c["bundle"] == name}
    empty.git("clone", "-q", "--bare", shared / f"real/{name}.bundle", name)

    with Repo(str(empty.path / name)) as repo:
        found = {c.commit[:7]: compare(repo, USUAL, c) for c in walk(repo, commits(repo, ["HEAD"]))}

    assert expected
    assert {commit: len(found[commit].claims) for commit in expected} == expected
    assert not any(comparison.problems for comparison in found.values())
