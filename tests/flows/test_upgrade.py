"""What version 1 stored and installed goes on working. Never write these fixtures again with later code."""

import shlex
import sys

import pytest
from team import dev as dev
from team import script

from conftest import ROOT
from scratch import Scratch, sealed_environment

# A branch for each kind of record, which starts at the tag plans/BRANCH, and what it shows.
STORIES = {
    "fails-before": {"proven": 2},
    "improves": {"proven": 1},
    "judge": {"proven": 1},
    "preflight": {},
    "witness": {"proven": 1},
    "policy-edit": {"proven": 1},
    "contract": {"proven": 1},
    "rules": {},
    "receipts": {"proven": 1},
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The same history with its notes, and without."""
    folder = tmp_path_factory.mktemp("stored")
    noted = Scratch(folder, sealed_environment(folder / "home"))
    noted.git("init", "-q", "--object-format=sha1", "noted")
    noted.path = folder / "noted"
    noted.git("fast-import", "--quiet", input=(ROOT / "fixtures/notes/version-1.fast-import").read_text())
    bare = noted.clone(folder / "bare", "--mirror")
    bare.git("update-ref", "-d", "refs/notes/edikt")
    return noted, bare


@pytest.mark.parametrize("story", STORIES)
def test_a_stored_record_still_proves_its_claim(stored, story):
    with_notes, without = (clone.json("gate", f"plans/{story}..{story}") for clone in stored)

    assert (with_notes["verdict"], with_notes["totals"]) == ("allow", STORIES[story])
    assert without["verdict"] == "refuse"


def test_hooks_that_were_installed_before_an_upgrade_still_work(dev):
    for hook in (ROOT / "fixtures/hooks/version-1").iterdir():
        script(path := dev.path / ".git/hooks" / hook.name, "")
        path.write_text(hook.read_text().replace("PYTHON", shlex.quote(sys.executable)))
    dev.tick("T1")
    assert dev.commit("-a", check=False).returncode == 1

    dev.edikt("verify")
    assert dev.commit("-a", message="Tick\n\nEdikt-Witness: committed:absent", check=False).returncode == 1
    dev.commit("-a")
    dev.git("push", "-q")

    assert dev.remote.note("main")[-1]["verdict"] == "allow"
