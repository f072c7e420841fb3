"""The hook files' shortcuts and the full path give one verdict, and the same notes."""

import json
import random
from fnmatch import fnmatchcase
from shlex import split

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edikt_git.globs import globs
from edikt_git.hooks.shortcut import _pattern

from scratch import Scratch

TASKS = "specs/a/tasks.md"
PATHS = ["src/a.py", "src/it's [b].py", 'src/"é\n.py', "lib/c.txt", "docs/d.md", "-n", "docs/*"]
CLOCK = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2020-01-01T00:00:00Z")
MOVES = ["edit"] * 4 + [
    "break",
    "rename",
    "tick",
    "config",
    "amend",
    "past",
    "switch",
    "merge",
    "rebase",
    "worktree",
]


def policy(repo, chance):
    rule = {"id": "no-hack", "paths": [chance.choice(["src/**", "**/*.txt", "{lib,docs}"])], "forbid": "HACK"}
    repo.configure(rules=[rule | {"posture": chance.choice(["block", "shadow"])}], claims=[{"posture": "warn"}])


def story(path, env, seed, shortcuts):
    """What each step's git said, and all notes. Dates are fixed, so both runs make the same commits."""
    chance, repo = random.Random(seed), Scratch.create(path, env | CLOCK)
    policy(repo, chance)
    repo.write(TASKS, "".join(f"- [ ] T{n} Part {n}\n" for n in range(20)))
    repo.git("branch", "other", repo.save())
    repo.edikt("install")
    for hook in () if shortcuts else (repo.path / ".git/hooks").iterdir():
        hook.write_text(hook.read_text().replace("shortcut.sh", "absent.sh"))
    said = []
    for step, move in enumerate(chance.sample(MOVES, len(MOVES))):
        name = chance.choice(PATHS)
        other = "other" if repo.git("branch", "--show-current").stdout == "main\n" else "main"
        if move == "worktree":
            repo.git("switch", "-q", "--detach")
            repo.git("worktree", "add", "-q", linked := path.with_name(f"{path.name}-{step}"), other)
            repo = Scratch(linked, repo.env)
        elif move in ("switch", "merge", "rebase"):
            options = {"switch": [], "merge": ["--no-commit", "--no-ff", "-Xours"], "rebase": ["-f", "-Xours"]}
            if repo.git(move, "-q", *options[move], other, check=False).returncode:
                repo.git(move, "--abort", check=False)
        if move == "config":
            policy(repo, chance)
        elif move == "tick":
            repo.replace(TASKS, "[ ]", "[x]")
        elif move == "rename" and (repo.path / name).exists():
            (repo.path / name).rename(repo.path / f"moved-{step}")
        else:
            repo.write(name, f"{'HACK' if move in ('break', 'past') else 'fine'} {step}\n")
        repo.git("add", "-A")
        done = repo.commit(*{"amend": ["--amend"], "past": ["--no-verify"]}.get(move, []), check=False)
        said.append((move, done.returncode, done.output))
        if done.returncode:
            repo.git("reset", "-q", "--hard")
    noted = [line.split()[1] for line in repo.git("notes", "--ref", "edikt", "list").stdout.splitlines()]
    return said, {commit: [line | {"at": 0} for line in repo.note(commit)] for commit in noted}


@pytest.mark.parametrize("seed", range(2))
def test_a_shortcut_changes_no_verdict_and_no_note(tmp_path, env, seed):
    assert story(tmp_path / "short", env, seed, True) == story(tmp_path / "full", env, seed, False)


def test_python_starts_only_where_there_is_something_to_judge(empty):
    empty.configure(rules=[{"id": "no-hack", "paths": ["src/**"], "forbid": "HACK"}])
    empty.git("tag", "base", empty.save())
    empty.edikt("install")

    def starts(*command):
        return empty.git(*command, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.count("| imported package")

    def commit(path):
        empty.write(path, "fine\n")
        empty.git("add", "-A")
        return starts("--literal-pathspecs", "commit", "-m", "Work")

    assert [commit(path) for path in ("src/a", "src/b", "README", "src/c")] == [2, 1, 0, 1]
    assert json.dumps(empty.note()[0]["rules"]) == json.dumps(empty.note("HEAD~3")[0]["rules"])
    assert starts("rebase", "-f", "--committer-date-is-author-date", "--signoff", "base") == 1
    assert [len(empty.note(f"HEAD~{n}")) for n in range(4)] == [1, 0, 1, 1]


PIECES = st.lists(
    st.sampled_from(["a", "b", "/", "*", "**", "/**/", "?", "[ab]", "\\*", "."]), min_size=1, max_size=5
)


@given(PIECES, st.text("ab/*.", min_size=1, max_size=5))
def test_a_shell_pattern_matches_all_that_its_glob_does(pieces, path):
    wanted = globs(("".join(pieces),))
    patterns = [split(_pattern("/".join(segments)))[0] for segments in wanted.include]

    assert not wanted.matches(path) or "" in path.split("/") or any(fnmatchcase(path, p) for p in patterns)
