"""Hunks are read right whatever the lines hold."""

import tracemalloc

import pytest

from edikt_git.git.diffs import Hunk, added_lines, hunks, sections
from edikt_git.git.repo import Repo

ODD_LINES = [
    b"a\rb", b"\r", b"a\r", b"a\x0cb", "a\u2028b\x85c".encode(), b"\xff\xfe\x85", b"\0", b"", b"@@ -1 +1 @@",
    b"++ b/other", b"-- a/other", b"diff --git a/x b/x", b"\\ No newline at end of file",
    b"Binary files a and b differ",
]  # fmt: skip


def hunks_between(project, old, new, context=0, name="f"):
    for content in (old, new):
        if content is None:
            project.git("rm", "-q", "--ignore-unmatch", name)
        else:
            project.write(name, content)
        project.git("add", "-A")
        project.commit("--allow-empty")
    with Repo(str(project.path)) as repo:
        found = sections(repo, project.rev("HEAD^"), project.rev(), [name], context)
        return [hunk for _, patch in found for hunk in hunks(patch)]


@pytest.mark.parametrize("line", ODD_LINES)
def test_an_odd_line_is_one_line_whether_added_removed_or_context(empty, line):
    old = b"\n".join([line, b"1", b"2", b"3", b"4", b"5", b"6", line, b"7\n"])
    new = b"\n".join([line, b"one", b"2", b"3", b"4", b"5", b"6", b"7", b"8", line, b"9\n"])

    found = hunks_between(empty, old, new, context=1)

    assert found == [Hunk(range(1, 4), range(1, 4)), Hunk(range(7, 10), range(7, 12))]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (b"a", b"b", [(1, 1, 1, 1)]),
        (b"a", b"a\nb", [(1, 1, 1, 2)]),
        (b"a\n", b"a", [(1, 1, 1, 1)]),
        (b"a\nb\n", b"a\n", [(2, 1, 1, 0)]),
        (None, b"a\nb", [(0, 0, 1, 2)]),
        (b"a\nb", None, [(1, 2, 0, 0)]),
        (None, b"", []),
    ],
)
def test_the_ends_of_files(empty, old, new, expected):
    found = hunks_between(empty, old, new, name='x b/\n@@ -1 +1 @@ "é')

    assert [(h.old.start, len(h.old), h.new.start, len(h.new)) for h in found] == expected


def test_a_file_that_becomes_a_link_gains_its_one_line(empty):
    empty.write("f", "a\nb\n")
    empty.save()
    empty.remove("f")
    (empty.path / "f").symlink_to("elsewhere")
    empty.save()

    with Repo(str(empty.path)) as repo:
        assert added_lines(repo, empty.rev("HEAD^"), empty.rev(), ["f"])["f"].ends == [1, 2]


def test_memory_does_not_grow_with_the_number_of_hunks(monkeypatch):
    monkeypatch.setattr("edikt_git.git.diffs.PARSED_AT_ONCE", 10_000)
    numbers = range(1, 40_000, 2)
    patch = b"--- a/f\n+++ b/f\n" + b"".join(b"@@ -%d +%d @@\n-old\n+new\n" % (n, n) for n in numbers)
    assert [hunk.new.start for hunk in hunks(patch)] == list(numbers)

    tracemalloc.start()
    sum(1 for _ in hunks(patch))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < len(patch)
