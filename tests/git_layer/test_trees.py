"""Our reading of tree objects agrees with git's."""

import random

import pytest

from edikt_git.errors import CANNOT_TELL, EdiktError
from edikt_git.git.diffs import diff
from edikt_git.git.repo import Repo
from edikt_git.git.tree_search import differences
from edikt_git.globs import globs

NAMES = [b"a", b"a.b", b"a-b", b"a0", b"x a", b"100644 a", b"\xc3\xa9", b"\xff", b"\xef\xbd\x81", b"new\nline"]

FILE_MODES = [b"100644", b"100755", b"120000", b"160000"]
FOLDER_MODES = [b"40000", b"040000"]  # Old tools wrote the second.


def store(repo, kind, data):
    return repo.text("hash-object", "-w", "--literally", "-t", kind, "--stdin", input=data)


def random_tree(repo, chance, blobs, depth):
    rows = {}
    for name in chance.sample(NAMES, 6):
        if depth and chance.random() < 0.3:
            mode, oid, order = (
                chance.choice(FOLDER_MODES),
                random_tree(repo, chance, blobs, depth - 1),
                name + b"/",
            )
        else:
            mode, oid, order = chance.choice(FILE_MODES), chance.choice(blobs), name
        rows[order] = b"%s %s\0%s" % (mode, name, bytes.fromhex(oid))
    return store(repo, "tree", b"".join(rows[order] for order in sorted(rows)))


def test_diffs_and_lookups_are_those_of_git(empty):
    chance = random.Random(1)
    with Repo(str(empty.path)) as repo:
        blobs = [store(repo, "blob", text) for text in (b"one", b"two")]
        old = repo.empty_tree
        for _ in range(40):
            new = random_tree(repo, chance, blobs, 2)
            found = diff(repo, old, new)

            assert set(differences(repo, old, new)) == set(found)
            assert list(repo.files(new, globs(()))) == [
                entry.path for entry in diff(repo, "", new) if entry.mode.startswith("100")
            ]
            assert all(repo.lookup(new, e.path) == e.new for e in found if e.new)
            old = new


def test_a_damaged_tree_is_not_read_as_a_smaller_one(empty):
    with Repo(str(empty.path)) as repo:
        tree = store(repo, "tree", b"100644 cut short\0abc")

        with pytest.raises(EdiktError, match="git fsck") as refusal:
            repo.entries(tree)

    assert refusal.value.code == CANNOT_TELL
