import os
import random

import pygit2
import pytest

from edikt_git.checks.witness import ask
from edikt_git.errors import USAGE, EdiktError
from edikt_git.git import diffs
from edikt_git.git.repo import UNSHALLOW, Repo
from edikt_git.git.worktree import staged_tree
from edikt_git.model import Item
from edikt_git.trace.sentences import named

from scratch import Scratch

LINES = "".join(f"line {number}\n" for number in range(1, 21))


def answer(scratch, spec, at="HEAD", **options):
    """About a commit or, with `at=None`, about what is staged."""
    with Repo(str(scratch.path)) as repo:
        if at:
            change = diffs.committed(repo, repo.commit(at))
        else:
            change = diffs.change(repo, staged_tree(repo), repo.heads())
        return ask(repo, spec, change, **options)


def outcome(scratch, spec, at="HEAD", **options):
    return answer(scratch, spec, at, **options).outcome


def edit(scratch, old, new, message="Work", file="src/a.txt"):
    scratch.replace(file, f"{old}\n", f"{new}\n" if new else "")
    return scratch.save(message)


def add(scratch, file, text="new\n", message="Work"):
    scratch.write(file, text)
    return scratch.save(message)


def squash(scratch, branch="topic"):
    scratch.git("switch", "-q", "main")
    scratch.git("merge", "-q", "--squash", branch)
    return scratch.save("The feature (#1)")


def undo(scratch, commit, *options):
    """A revert whose message does not say so."""
    scratch.git("revert", "-n", *options, commit)
    return scratch.save("Tidy")


@pytest.fixture
def project(empty):
    add(empty, "src/a.txt", LINES, "Start")
    return empty


@pytest.fixture
def topic(project):
    """On the branch `topic`, which main has moved on from."""
    project.git("branch", "topic")
    edit(project, "line 7", "seven on main", "Move main on")
    project.git("switch", "-q", "topic")
    return project


@pytest.mark.parametrize(
    "spec",
    ["nope:x", "ancestor", "grep:  ", "", "named-paths:x", "named-paths", "clean:typo", "clean:*.nope",
     "untouched:../src", "grep:a\0b", "ancestor:HEAD", "ancestor:@", "ancestor:HEAD~1",
     "ancestor:HEAD^{commit}", "landed:HEAD", "grep:" + "x" * 5000],
    ids=lambda spec: ascii(spec[:30]),
)  # fmt: skip
def test_a_witness_that_cannot_be_asked_is_a_usage_error(project, spec):
    with pytest.raises(EdiktError) as error:
        answer(project, spec)
    assert error.value.code == USAGE


def test_the_kind_takes_any_case_and_the_argument_keeps_its_colons(project):
    project.save("fix: cap the fee")
    assert outcome(project, "  GREP : fix: cap ") == "pass"


def test_an_argument_is_never_an_option(project):
    project.save("Support --all")
    assert outcome(project, "grep:--all") == "pass"
    for kind in ("ancestor", "landed", "commit", "grep", "path"):
        assert outcome(project, f"{kind}:--output=written") != "pass"
    assert not (project.path / "written").exists()


def test_ancestor_is_about_the_commit_asked_of(topic):
    work = add(topic, "b.txt")
    topic.git("tag", "-a", "-m", "One", "v1")
    topic.save()

    assert answer(topic, "ancestor:v1").facts == {"ref": work}
    assert outcome(topic, "ancestor:v1") == "pass"
    assert outcome(topic, "ancestor:v1", at="main") == "fail"
    assert outcome(topic, "ancestor:main", at=None) == "fail"
    topic.git("merge", "--no-commit", "main")
    assert outcome(topic, "ancestor:main", at=None) == "pass"


def test_a_replace_ref_makes_no_ancestor(topic):
    topic.git("replace", "--graft", add(topic, "b.txt"), "main")
    assert outcome(topic, "ancestor:main") == "fail"


def test_a_ref_that_moved_past_the_commit_needs_its_pin(project):
    start, claim, later = project.rev(), project.save(), project.save("Later")

    assert answer(project, "ancestor:main", at=claim).facts == {}
    assert outcome(project, "ancestor:main", at=claim) == "unknown"
    assert outcome(project, "landed:main", at=claim) == "unknown"
    assert outcome(project, "ancestor:main", at=claim, pinned=start) == "pass"
    assert outcome(project, "ancestor:gone", at=claim, pinned=start) == "pass"
    assert outcome(project, "ancestor:main", at=claim, pinned=later) == "fail"
    assert outcome(project, f"ancestor:{later[:8]}", at=claim) == "fail"


def test_revisions_that_the_clone_lacks(project):
    absent = "1" * len(project.rev())
    assert outcome(project, f"commit:{project.rev()[:7]}") == "pass"
    for spec in (f"commit:{absent}", "commit:1111111", f"ancestor:{absent}", "commit:HEAD:src/a.txt"):
        assert outcome(project, spec) == "fail"
    for spec in ("ancestor:origin/next", "landed:v9", f"landed:{absent}", "ancestor:@{upstream}"):
        assert outcome(project, spec) == "unknown"


def test_the_first_commit_has_no_history(empty):
    empty.write("a.txt", "a\n")
    empty.git("add", "a.txt")
    specs = ("grep:x", "path:a.txt", "clean:.", "untouched:a.txt", "ancestor:main")
    assert [outcome(empty, spec, at=None) for spec in specs] == ["fail", "pass", "pass", "fail", "unknown"]


def test_a_shallow_clone_never_gives_a_false_no(project, tmp_path):
    old = edit(project, "line 3", "three", "An old message")
    project.git("tag", "v1")
    edit(project, "three", "THREE")
    project.save("A new message")
    clone = project.clone(tmp_path / "shallow", "--depth=1")
    specs = [f"ancestor:{old}", f"landed:{old}", "grep:An old message"]

    results = [answer(clone, spec, at=None) for spec in (*specs, f"commit:{old}")]
    clone.git("fetch", "-q", "--depth=1", "origin", "tag", "v1")
    results += [answer(clone, spec, at=None) for spec in specs]

    for result in results:
        assert (result.outcome, result.facts["fetch"]) == ("unknown", UNSHALLOW)
        assert UNSHALLOW in result.detail
    assert outcome(clone, "grep:A new message", at=None) == "pass"
    clone.run(*UNSHALLOW.split())
    assert {outcome(clone, spec) for spec in specs} == {"pass"}


@pytest.mark.parametrize("seed", range(3))
def test_ancestry_agrees_with_pygit2_in_random_histories(empty, seed):
    try:
        other = pygit2.Repository(str(empty.path))
    except pygit2.GitError:
        pytest.skip("pygit2 cannot open this repository format")
    rng, tree, made = random.Random(seed), other.TreeBuilder().write(), []
    for number in range(25):
        who = pygit2.Signature("Dev", "dev@example.com", rng.randrange(10**9), 0)  # Clocks out of order.
        parents = rng.sample(made[-8:], min(len(made), rng.choice([0, 1, 1, 1, 2, 2, 3])))
        made.append(other.create_commit(None, who, who, str(number), tree, parents))

    seen = set()
    with Repo(str(empty.path)) as repo:
        for _ in range(50):
            rev, at = rng.choice(made), rng.choice(made)
            expected = "pass" if rev == at or other.descendant_of(at, rev) else "fail"
            assert ask(repo, f"ancestor:{rev}", diffs.committed(repo, str(at))).outcome == expected
            seen.add(expected)
    assert seen == {"pass", "fail"}


def test_grep_is_a_fixed_string_and_not_its_own_trailer(project):
    project.save("Cap fees [a.c]\n\nEdikt-Witness: grep:reviewed\nedikt-witness: grep:signed\n  off")
    project.save("Squashed\n\n    Edikt-Witness: grep:audited\n    Ticket: 12")

    for text in ("[a.c]", "Ticket: 12"):
        assert outcome(project, f"grep:{text}") == "pass"
    for text in ("C.p", "cap fees", "reviewed", "signed", "off", "audited", "Cap\nnothing"):
        assert outcome(project, f"grep:{text}") == "fail"
    assert outcome(project, "grep:Cap fees", at="HEAD~2") == "fail"


def test_committed_looks_in_the_commit_alone(project):
    os.symlink("nowhere", project.path / "link")
    add(project, "app/[id]/page.tsx")
    project.write("staged.txt", "x")
    project.git("add", "staged.txt")

    for path in ("src/a.txt", "./src/", "**/*.txt", "link", "app/[id]/page.tsx", "app/[id]"):
        assert outcome(project, f"committed:{path}") == outcome(project, f"path:{path}") == "pass"
    assert outcome(project, "committed:staged.txt") == outcome(project, "path:a.txt") == "fail"
    assert outcome(project, "committed:staged.txt", at=None) == "pass"


def test_clean_compares_the_disk_with_what_is_being_committed(project):
    project.git("config", "status.showUntrackedFiles", "no")
    project.write("docs/guide.md", "staged\n")
    project.git("add", "docs")
    project.write(".edikt/state/report.json", "{}")
    assert outcome(project, "clean:.", at=None) == "pass"

    project.write("src/forgotten.py", "x")
    assert "src/forgotten.py" in answer(project, "clean:src", at=None).detail
    specs = ("clean:.", "clean:src/", "clean:**/*.py", "clean:docs", "clean:src/*.txt")
    assert [outcome(project, spec, at=None) for spec in specs] == ["fail", "fail", "fail", "pass", "pass"]


def test_clean_accepts_a_path_that_the_change_deletes(project):
    project.git("rm", "-q", "src/a.txt")
    assert outcome(project, "clean:src", at=None) == "pass"


def test_untouched_sees_a_rename_away_but_not_what_a_merge_brings(topic):
    topic.git("mv", "src/a.txt", "b.txt")
    topic.save()
    assert outcome(topic, "untouched:src/**") == outcome(topic, "untouched:src") == "fail"
    assert outcome(topic, "untouched:docs/**") == "pass"
    topic.git("merge", "-q", "main")
    assert outcome(topic, "untouched:src/**") == "pass"


@pytest.mark.parametrize("says_so", [True, False])
def test_a_revert_unlands_and_its_revert_lands_again(project, says_so):
    def revert(commit):
        if not says_so:
            return undo(project, commit)
        project.git("revert", "--no-edit", commit)
        return project.rev()

    work = edit(project, "line 3", "three")
    reverted = revert(work)
    add(project, "b.txt")
    assert answer(project, f"landed:{work}").detail.endswith(f"reverted by {reverted[:10]}")
    assert outcome(project, f"landed:{work}") == "fail"
    assert outcome(project, f"landed:{work}", at=work) == "pass"

    revert(reverted)
    edit(project, "three", "THREE")
    assert outcome(project, f"landed:{work}") == "pass"


def test_a_staged_revert_and_a_staged_squash_count(topic):
    work = edit(topic, "line 3", "three")
    topic.git("revert", "-n", work)
    assert outcome(topic, f"landed:{work}", at=None) == "fail"
    topic.git("revert", "--abort")

    topic.git("switch", "-q", "main")
    assert outcome(topic, "landed:topic", at=None) == "fail"
    topic.git("merge", "-q", "--squash", "topic")
    assert outcome(topic, "landed:topic", at=None) == "pass"


def test_later_edits_renames_and_moved_lines_are_no_revert(project):
    edited = edit(project, "line 3", "three")
    created = add(project, "b.txt", LINES.upper())
    inserted = edit(project, "line 12", "line 12\ndef cap(): ...")
    edit(project, "three", "THREE")
    project.git("mv", "b.txt", "c.txt")
    edit(project, "LINE 2", "TWO", file="c.txt")
    archived = add(project, "open/tasks.md", "- [ ] One\n")
    project.remove("open")
    add(project, "archive/tasks.md", "- [x] One\n")
    project.write("fees.py", "import os\ndef cap(): ...\n")
    edit(project, "def cap(): ...", "")

    assert [outcome(project, f"landed:{rev}") for rev in (edited, created, inserted, archived)] == ["pass"] * 4


def test_a_revert_is_seen_through_a_rename_and_through_a_conflict(project):
    first, second = edit(project, "line 3", "three"), edit(project, "line 12", "twelve")
    project.git("mv", "src/a.txt", "b.txt")
    edit(project, "line 13", "thirteen", file="b.txt")
    undo(project, first)
    edit(project, "twelve", "line 12", f"Revert\n\nThis reverts commit {second}.", file="b.txt")

    assert [outcome(project, f"landed:{rev}") for rev in (first, second)] == ["fail"] * 2


def test_a_cherry_pick_lands_only_what_was_picked(topic):
    skipped, picked = edit(topic, "line 15", "fifteen"), edit(topic, "line 5", "five")
    topic.git("switch", "-q", "main")
    topic.git("mv", "src/a.txt", "b.txt")
    topic.save()
    topic.git("cherry-pick", picked)
    edit(topic, "five", "FIVE", file="b.txt")

    assert [outcome(topic, f"landed:{rev}") for rev in (picked, skipped)] == ["pass", "fail"]


def test_a_cherry_pick_with_a_conflict_lands(topic):
    work = edit(topic, "line 8", "eight", "Spell out eight")
    topic.git("switch", "-q", "main")
    edit(topic, "line 8", "eight", "Spell out eight")
    assert outcome(topic, f"landed:{work}") == "pass"


def test_the_same_line_in_another_place_is_not_the_change(topic):
    work = edit(topic, "line 3", "line 3\nreturn None", "Stop early")
    topic.git("switch", "-q", "main")
    edit(topic, "line 15", "line 15\nreturn None", "Something else")
    assert outcome(topic, f"landed:{work}") == "fail"


def test_a_squash_lands_every_commit_of_the_branch_until_it_is_reverted(topic):
    branch = [add(topic, "b.txt", "draft\n"), add(topic, "debug.txt"), edit(topic, "line 3", "three")]
    branch.append(add(topic, "b.txt", "final\n"))
    topic.remove("debug.txt")
    branch.append(topic.save())
    del branch[1]
    assert {outcome(topic, f"landed:{rev}", at="main") for rev in branch} == {"fail"}

    squashed = squash(topic)
    edit(topic, "line 18", "eighteen")
    assert {outcome(topic, f"landed:{rev}") for rev in branch} == {"pass"}

    undo(topic, squashed)
    assert {outcome(topic, f"landed:{rev}") for rev in branch} == {"fail"}


def test_a_squash_does_not_land_what_the_branch_reverted_or_added_later(topic):
    dropped = edit(topic, "line 3", "three")
    add(topic, "b.txt")
    undo(topic, dropped)
    squash(topic)
    topic.git("switch", "-q", "topic")
    later = add(topic, "c.txt")

    assert [outcome(topic, f"landed:{rev}", at="main") for rev in (dropped, later)] == ["fail"] * 2


def test_reverting_a_merge_unlands_its_commits(topic):
    branch = [add(topic, "b.txt", "draft\n"), add(topic, "b.txt", "final\n")]
    topic.git("switch", "-q", "main")
    topic.git("merge", "-q", "topic")
    assert {outcome(topic, f"landed:{rev}") for rev in branch} == {"pass"}
    topic.git("revert", "--no-edit", "-m1", "HEAD")
    assert {outcome(topic, f"landed:{rev}") for rev in branch} == {"fail"}
    topic.git("revert", "--no-edit", "HEAD")
    assert {outcome(topic, f"landed:{rev}") for rev in branch} == {"pass"}


def test_a_merge_that_discards_the_branch_lands_nothing(topic):
    work = edit(topic, "line 3", "three")
    topic.git("switch", "-q", "main")
    topic.git("merge", "-q", "-s", "ours", "topic")
    assert (outcome(topic, f"ancestor:{work}"), outcome(topic, f"landed:{work}")) == ("pass", "fail")


@pytest.mark.parametrize(
    "work",
    [
        lambda s: s.write("src/a.txt", b"\0\xff binary"),
        lambda s: s.write("src/a.txt", LINES[:-1]),
        lambda s: s.write("src/a.txt", ""),
        lambda s: s.write('odd "näme"\n', ""),
        lambda s: s.replace("src/a.txt", "line 1\n", ""),
        lambda s: (s.path / "src/a.txt").chmod(0o755),
        lambda s: s.git("mv", "src/a.txt", "b.txt"),
        lambda s: s.remove("src"),
    ],
    ids=["binary", "last newline", "emptied", "empty file", "first line", "mode", "rename", "deletion"],
)
def test_every_sort_of_change_lands_and_reverts(project, work):
    project.git("switch", "-qc", "topic")
    work(project)
    project.save()
    assert outcome(project, "landed:topic", at="main", pinned=project.rev()) == "fail"
    squashed = squash(project)
    assert outcome(project, "landed:topic") == "pass"
    undo(project, squashed)
    assert outcome(project, "landed:topic") == "fail"


def test_a_fresh_clone_without_the_branch_goes_by_the_recorded_cherry_pick(topic, tmp_path):
    work = edit(topic, "line 3", "three")
    topic.git("switch", "-q", "main")
    topic.git("cherry-pick", "-x", work)
    clone = topic.clone(tmp_path / "clone", "--single-branch")

    assert outcome(clone, "landed:topic", pinned=work) == "pass"
    undo(clone, "HEAD")
    assert outcome(clone, "landed:topic", pinned=work) == "fail"


def test_landed_works_in_a_bare_repository_and_writes_nothing(topic, tmp_path):
    edit(topic, "line 3", "three")
    squash(topic)
    edit(topic, "three", "THREE")
    bare = Scratch(topic.clone(tmp_path / "bare.git", "--bare").path, topic.env)
    before = sorted(bare.path.rglob("*"))

    assert outcome(bare, "landed:topic") == "pass"
    assert outcome(bare, "clean:.") == "unknown"
    assert sorted(bare.path.rglob("*")) == before


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("T012 [P] [US1] Create User model in src/models/user.py", "src/models/user.py"),
        ("1.2 Update `README.md`, docs/a.md and ./Makefile.", "README.md docs/a.md Makefile"),
        ("Add zod dependency to package.json", "package.json"),
        ("**Create** [the page](https://example.com/a.html) in `app/[id]/page.tsx`", "app/[id]/page.tsx"),
        ("Fix the cap in src/fees.py:12", "src/fees.py"),
        ("Rename old.py to new.py", "new.py"),
        ("Move `a/x.ts` → `b/x.ts`", "b/x.ts"),
        ("Extract `near` from `src/a.ts` into `src/b.ts`", "src/b.ts"),
        ("Implement sign-in using JWT in src/auth.py", "src/auth.py"),
        ("Test the generator (`test/zsh.test.ts`)", "test/zsh.test.ts"),
        ("Section added to `src/titles.ts`", "src/titles.ts"),
        ("Add out.txt to .gitignore", ".gitignore"),
        ("Add config.yml support", ""),
        ("Create a.py or b.py", ""),
        ("Update AGENTS.md if needed", ""),
        ("Delete src/old.py and create src/new.py", "src/new.py"),
        ("Create src/a.py like src/b.py", "src/a.py"),
        ("`guide.md` is updated", "guide.md"),
        ("Update a.py\nThen delete a.py", ""),
        ("Remove patch.js and old/b.py", ""),
        ("src/a.ts and src/b.ts are deleted", ""),
        ("Do not edit src/a.py", ""),
        ("See docs/a.md", ""),
        ("`init` creates config.yml", ""),
        ("Add a command that writes its output to out.json", ""),
        ("Add https://example.com/a.html and example.com/b.html", ""),
        ("Update os.path, `response.json` and `yaml.safe_load`", ""),
        ("Update Node.js and React/Next.js to v20.1.0", ""),
        ("Add and/or update input/output", ""),
        ("Create `specs/<name>/spec.md`, {id}.md, src/*.py, $HOME/a.md, ~/a.json and /etc/a.conf", ""),
        ("Create src/models/[entity].py", ""),
        ("Show this:\n```\nCreate a.py\n```", ""),
    ],
)
def test_which_files_an_item_names(text, paths):
    assert named(text) == paths.split()


def test_named_paths_catches_work_that_was_never_started(project):
    def about(title, text=""):
        result = answer(project, "Named-Paths", item=Item("tasks.md", "1", title, 1, True, text=text))
        return result.outcome, result.facts["paths"]

    add(project, "packages/api/src/fees.py")
    project.write("src/late.py", "only on disk")

    assert about("Update src/fees.py", "Add the cap to fees.py") == ("pass", 2)
    assert about("Update fees.py", "Create src/late.py") == ("fail", 2)
    assert about("Create ees.py") == about("Create lib/fees.py") == ("fail", 1)
    assert about("Think it over") == ("pass", 0)


def test_a_change_among_lines_that_repeat_is_told_by_more_of_its_context(topic):
    block = "open\nread\nclose\n"
    topic.git("switch", "-q", "main")
    add(topic, "steps.txt", f"first\n{block}\nsecond\n{block}\nthird\n{block}")
    topic.git("switch", "-qC", "topic")
    work = edit(topic, "second\nopen\nread", "second\nopen\nwrite", file="steps.txt")
    topic.git("switch", "-q", "main")
    edit(topic, "third\nopen\nread", "third\nopen\nwrite", "Something else", file="steps.txt")
    assert outcome(topic, f"landed:{work}") == "fail"

    topic.git("cherry-pick", work)
    assert outcome(topic, f"landed:{work}") == "pass"

    edit(topic, "second\nopen\nwrite", "second\nopen\nread", "Read again", file="steps.txt")
    assert outcome(topic, f"landed:{work}") == "fail"


def test_a_new_copy_of_the_old_lines_is_no_revert(project):
    work = edit(project, "line 3", "three")
    edit(project, "line 15", "line 2\nline 3\nline 4")

    assert outcome(project, f"landed:{work}") == "pass"
