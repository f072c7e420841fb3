import os
import random
from itertools import pairwise

import pygit2
import pytest

from edikt_git import documents
from edikt_git.errors import EdiktError, MalformedError
from edikt_git.git import diffs
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk, staged_tree
from edikt_git.globs import escape, globs

from scratch import Scratch

ODD_NAMES = [
    "a b/c b/d",
    "é.py",
    'quo"te',
    "back\\slash",
    "tab\there",
    "new\nline",
    "-n",
    ":(top)x",
    "[a]*",
    " x ",
]


def added(scratch, old, new, **options):
    with Repo(str(scratch.path)) as repo:
        paths = [entry.path for entry in diffs.diff(repo, old, new)]
        found = {}
        for path, numbers in diffs.added_lines(repo, old, new, paths, **options).items():
            oid = repo.lookup(repo.tree(new), path) or ""
            text = repo.read(oid).decode(errors="replace") if repo.size(oid) else f"Subproject commit {oid}"
            found[path] = {n: line for n, line in enumerate(text.split("\n"), 1) if n in numbers}
        return found


def on_disk(scratch):
    """The disk, and the paths at which it differs from HEAD."""
    with Repo(str(scratch.path)) as repo:
        found = disk(repo)
        return found, [entry.path for entry in diffs.diff(repo, "HEAD", found.tree)]


@pytest.fixture
def project(empty):
    empty.write("src/a.py", "one\n")
    empty.write("docs/b.md", "two\n")
    empty.write(".gitignore", "*.log\n")
    empty.save()
    return empty


def test_globs_agree_with_git_pathspecs(empty):
    rng = random.Random(1)
    folders, files = ["a", "ab", ".d", "B"], ["a.py", "b.py", "ab.md", ".py", "c", "x y", "]", "-", "*"]
    paths = {"/".join([*rng.choices(folders, k=rng.randrange(4)), rng.choice(files)]) for _ in range(200)}
    for path in paths:
        empty.write(path, "")
    empty.git("add", "-A")
    parts = [*folders, *files, "**", "**", "*", "*.py", "a*", "?", "*b*", "?.*", "[ab]*", "[!a]*", "[^a]",
             "[a-c].py", "[]]", "\\*", "[\\]]", "[a\\-c]", "[[:upper:]]",
             "[[:alpha:]]*", "*.**", "\\a"]  # fmt: skip

    matching = 0
    for _ in range(400):
        patterns = ["/".join(rng.choices(parts, k=rng.randint(1, 3))) for _ in range(rng.choice([1, 1, 2]))]
        listed = [set(empty.git("ls-files", "-z", f":(glob){p}").stdout.split("\0")[:-1]) for p in patterns]
        scope = globs((patterns[0], *(f"!{pattern}" for pattern in patterns[1:])))
        expected = listed[0].difference(*listed[1:])
        assert set(filter(scope.matches, paths)) == expected, patterns
        matching += bool(expected)
    assert matching > 100


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (("{src,lib}/*.{py,c}",), ["src/a.py", "lib/b.c"]),
        (("!src",), ["lib/b.c", "a.py"]),
        ((" ./src/ ", "!**/deep/**"), ["src/a.py"]),
        (("*.py",), ["a.py"]),
        (("s*/",), ["src/a.py", "src/deep/a.py"]),
    ],
)
def test_globs_as_people_write_them(patterns, expected):
    assert list(filter(globs(patterns).matches, ["src/a.py", "src/deep/a.py", "lib/b.c", "a.py"])) == expected


@pytest.mark.parametrize("name", [*ODD_NAMES, "!x", "{a,b}", "a\\[b"])
def test_an_escaped_path_matches_only_itself(name):
    assert list(filter(globs((escape(name),)).matches, [name, "a", "x", "ab"])) == [name]


def test_hostile_globs_end_quickly():
    assert not globs(("*a" * 40 + "b",)).matches("a" * 200)
    assert not globs(("**/a/" * 30 + "b",)).matches("a/" * 90 + "c")
    assert not globs(("[z-a]", "[", "a\\")).matches("b")
    with pytest.raises(EdiktError, match="alternatives"):
        globs(("{a,b}" * 40,))


def test_added_lines_agree_with_pygit2(empty):
    try:
        other = pygit2.Repository(str(empty.path))
    except pygit2.GitError:
        pytest.skip("pygit2 cannot open this repository format")
    rng, trees, content = random.Random(2), [], {name: [] for name in "abc"}
    starts = [
        "",
        "+",
        "-",
        "++ b/f",
        "-- a/f",
        "@@ -1 +1 @@",
        "diff --git a/x b/x",
        "\\ No newline",
        "\r",
        "\f\u2028",
    ]
    for step in range(40):
        builder = other.TreeBuilder()
        for name, lines in content.items():
            at = rng.randint(0, len(lines))
            for count in range(rng.randrange(4)):  # Lines are unique, so there is one shortest diff.
                lines[at : at + rng.randrange(3)] = [f"{rng.choice(starts)} {step}.{count}"]
                at = rng.randint(0, len(lines))
            if rng.random() < 0.9:
                text = "\n".join(lines) + rng.choice(["\n", "\n", ""])
                builder.insert(name, other.create_blob(text.encode()), 0o100644)
        trees.append(builder.write())

    for old, new in pairwise(trees):
        expected = {
            patch.delta.new_file.path: {
                line.new_lineno: line.content.removesuffix("\n")
                for hunk in patch.hunks
                for line in hunk.lines
                if line.origin == "+"
            }
            for patch in other[old].diff_to_tree(other[new])
        }
        assert added(empty, str(old), str(new)) == expected


def test_no_setting_or_attribute_hides_an_added_line(project, monkeypatch):
    project.write(".gitattributes", "*.py -diff\n*.md diff=blank\n")
    old = project.save()
    project.append("src/a.py", "\nsecret\n")
    project.append("docs/b.md", "secret\n")
    new = project.save()
    project.write(".git/order", "src/*\n")
    settings = (
        "color.ui=always diff.external=true diff.blank.textconv=true diff.blank.binary=true diff.noprefix=true "
        "diff.relative=true diff.renames=copies diff.context=9 diff.interHunkContext=9 core.bigFileThreshold=1 "
        "diff.suppressBlankEmpty=true diff.orderFile=.git/order diff.submodule=log diff.ignoreSubmodules=all"
    )
    for setting in settings.split():
        project.git("config", *setting.split("="))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u9")
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", "true")

    assert added(project, old, new) == {"src/a.py": {2: "", 3: "secret"}, "docs/b.md": {2: "secret"}}


def test_no_file_name_hides_an_added_line(empty):
    names = [*ODD_NAMES, os.fsdecode(b"caf\xe9")]
    for number, name in enumerate(names):
        empty.write(name, f"secret {number}\n")
    assert added(empty, "", empty.save()) == {name: {1: f"secret {n}"} for n, name in enumerate(names)}


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (b"caf\xe9 secret\n", ["caf\ufffd secret"]),
        (b"a\rsecret\nb\r\n", ["a\rsecret", "b\r"]),
        (b"\0\nsecret", ["\0", "secret"]),
        (b"a\x0c\xe2\x80\xa8\xc2\x85secret\n", ["a\x0c\u2028\x85secret"]),
    ],
)
def test_no_content_hides_an_added_line(empty, content, lines):
    empty.write("f", content)
    assert added(empty, "", empty.save()) == {"f": dict(enumerate(lines, 1))}


def test_no_change_of_type_hides_an_added_line(project):
    os.symlink("src", project.path / "link")
    old = project.save()
    for name in ("link", "docs", "src/a.py"):
        project.git("rm", "-rq", name)
    for name in ("link", "docs", "src/a.py/inner", "z"):
        project.write(name, f"secret in {name}\n")
    (project.path / ".gitignore").chmod(0o755)

    found = added(project, old, project.save())

    assert {path: lines for path, lines in found.items() if lines} == {
        name: {1: f"secret in {name}"} for name in ("link", "docs", "src/a.py/inner", "z")
    }


def test_a_renamed_file_adds_only_its_new_lines_in_a_change_of_any_size(empty):
    text = "".join(f"line {number}\n" for number in range(20))
    empty.write("a", text)
    old = empty.save()
    empty.remove("a")
    empty.write("z", text + "secret\n")
    for number in range(diffs.PATHS_PER_CALL):
        empty.write(f"many/{number}", "x\n")
    new = empty.save()

    found = added(empty, old, new, renames=True)

    assert found["z"] == {21: "secret"}
    assert all(found[f"many/{number}"] == {1: "x"} for number in range(diffs.PATHS_PER_CALL))
    assert len(added(empty, old, new)["z"]) == 21


def test_disk_is_the_tree_that_adding_everything_would_give(project):
    project.git("config", "status.showUntrackedFiles", "no")
    project.remove("docs")
    project.remove("src/a.py")
    for name in (*ODD_NAMES, "docs", "src/a.py/inner", "ignored.log", "intended"):
        project.write(name, "new\n")
    project.git("add", "-N", "intended")
    os.symlink("nowhere", project.path / "link")
    (project.path / ".gitignore").chmod(0o755)

    found, _ = on_disk(project)

    assert set(found.untracked) == {*ODD_NAMES, "docs", "src/a.py/inner", "link"}
    project.save()
    assert found.tree == project.rev("HEAD^{tree}")


def test_disk_sees_a_folder_that_became_a_link(project):
    os.rename(project.path / "src", project.path / "lib")
    os.symlink("lib", project.path / "src")
    found, _ = on_disk(project)
    project.save()
    assert found.tree == project.rev("HEAD^{tree}")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_disk_sees_edits_that_git_was_told_to_overlook(project, flag):
    project.git("update-index", flag, "src/a.py")
    assert on_disk(project)[1] == []
    project.write("src/a.py", "two\n")
    assert on_disk(project)[1] == ["src/a.py"]


def test_disk_sees_a_dirty_submodule(project, tmp_path, env):
    library = Scratch.create(tmp_path / "library", env)
    library.write("lib.py", "one\n")
    library.save()
    project.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.path, "vendor")
    project.git("config", "submodule.vendor.ignore", "all")
    project.commit()
    assert on_disk(project)[1] == []

    project.write("vendor/stray.py", "x\n")
    assert on_disk(project)[1] == ["vendor"]
    project.remove("vendor/stray.py")
    project.write("vendor/lib.py", "two\n")
    assert on_disk(project)[1] == ["vendor"]
    project.git("submodule", "-q", "deinit", "-f", "vendor")
    assert on_disk(project)[1] == []


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_disk_knows_a_sparse_checkout(project, index):
    assert not on_disk(project)[0].sparse
    project.git("sparse-checkout", "set", index, "src")
    found, differing = on_disk(project)
    assert (found.sparse, differing) == (True, [])

    project.write("docs/b.md", "outside the cone\n")
    project.write("docs/new.md", "outside the cone\n")
    assert on_disk(project)[1] == ["docs/b.md", "docs/new.md"]


def test_disk_reads_the_files_of_an_unresolved_merge(project):
    project.git("switch", "-qc", "topic")
    project.write("src/a.py", "topic\n")
    project.save()
    project.git("switch", "-q", "main")
    project.write("src/a.py", "main\n")
    project.save()
    project.git("merge", "topic", check=False)

    assert on_disk(project)[1] == ["src/a.py"]
    with Repo(str(project.path)) as repo, pytest.raises(EdiktError, match="unresolved conflicts"):
        staged_tree(repo)


@pytest.mark.parametrize("split", ["true", "false"])
def test_disk_leaves_the_git_folder_as_it_was(project, split):
    def snapshot():
        return {file: file.read_bytes() for file in (project.path / ".git").rglob("*") if file.is_file()}

    project.git("config", "core.splitIndex", split)
    project.git("update-index", "--assume-unchanged", "docs/b.md")
    project.write("src/a.py", "edited\n")
    project.write("private.key", "not for the object store\n")
    before = snapshot()

    assert on_disk(project)[1] == ["private.key", "src/a.py"]
    assert snapshot() == before


@pytest.mark.parametrize("load", [documents.load_yaml, documents.load_json])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a": ', "}")])
def test_nesting_stops_at_100_levels(load, opening, closing):
    assert load(opening * 100 + "1" + closing * 100, "f")
    for depth, cause in ((101, "nested more than 100 levels"), (200_000, ".*nest")):  # libyaml may speak first.
        with pytest.raises(MalformedError, match=f"f:1: {cause}"):
            load(opening * depth + "1" + closing * depth, "f")


def test_aliases_count_towards_the_limits():
    def chain(links, width):
        rows = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * width)}]\n" for n in range(links))
        return "a0: &a0 x\n" + "".join(rows)

    assert len(documents.load_yaml(chain(5, 10), "f")["a5"]) == 10
    with pytest.raises(MalformedError, match="f:7: more than 1,000,000 nodes"):
        documents.load_yaml(chain(30, 10), "f")
    assert documents.load_yaml(chain(99, 1), "f")
    with pytest.raises(MalformedError, match="f:101: nested more than 100 levels"):
        documents.load_yaml(chain(1200, 1), "f")


def test_a_document_stops_at_16_mb(empty):
    empty.write("big.yaml", b"#" * (documents.MAX_BYTES + 1))
    empty.write("small.yaml", b"\xef\xbb\xbfa: 1\r\nb: 2\r")
    empty.save()
    with Repo(str(empty.path)) as repo:
        with pytest.raises(MalformedError, match=r"big\.yaml:1: larger than the limit of 16 MB"):
            repo.document(empty.rev("HEAD:big.yaml"), "big.yaml")
        assert repo.document(empty.rev("HEAD:small.yaml"), "small.yaml") == "a: 1\nb: 2\n"


@pytest.mark.parametrize(
    ("load", "text", "message"),
    [
        (documents.load_yaml, "a: 1\nb: c: d\n", "f:2: not valid YAML"),
        (documents.load_yaml, "é: 1\nb: \x07\n", "f:2: not valid YAML"),
        (documents.load_yaml, "a: 1\na: 2\n", "f:2: the key a is already on line 1"),
        (documents.load_yaml, "a: &a [*a]\n", "f:1: .* no known alias"),
        (documents.load_yaml, "a: 1\nb: !docs/**\n", "f:2: .* put the value in quotes"),
        (documents.load_yaml, "a: 1\nb: ! grep x\n", "f:2: .* put the value in quotes"),
        (documents.load_yaml, "a: 1\n---\nb: 2\n", "f:3: holds more than one"),
        (documents.load_yaml, "[a]: 1\n", "f:1: a key must be text"),
        (documents.load_json, '{\n"a": 1,\n"b" 2}', "f:3: not valid JSON"),
        (documents.load_json, "1" * 5000, "f:1: not valid JSON"),
        (documents.decode, "a: 1".encode("utf-16"), "f:1: .* save it as UTF-8"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_document_names_file_line_and_cause(load, text, message):
    with pytest.raises(MalformedError, match=message):
        load(text, "f")


def test_yaml_scalars_stay_text_and_keys_know_their_lines():
    loaded = documents.load_yaml("base: &b {id: 1.10, on: no}\nitem:\n  <<: *b\n  on: true\n  none:\n", "f")
    assert loaded["item"] == {"id": "1.10", "on": "true", "none": None}
    assert (loaded.lines["item"], loaded["item"].lines["on"]) == (2, 4)


def test_a_name_is_not_taken_for_the_end_of_another(empty):
    for name in ("100644 b", "a b", "b", "c d"):
        empty.write(name, name)
    empty.save()

    for name, blob in (("b", empty.rev("HEAD:b")), ("d", None), ("a b", empty.rev("HEAD:a b"))):
        with Repo(str(empty.path)) as repo:
            assert repo.lookup(empty.rev("HEAD^{tree}"), name) == blob
