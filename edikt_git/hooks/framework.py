"""Running under pre-commit, prek or lefthook, which hand a hook less than git does."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence

from edikt_git import gate
from edikt_git.errors import REFUSED, USAGE, EdiktError
from edikt_git.gate.scope import AUDIT, GATE, LOOK, VERIFY_NAMED, Scope, Target
from edikt_git.git import revisions
from edikt_git.git.diffs import committed
from edikt_git.git.repo import Repo
from edikt_git.git.unstaged import unstaged_edits
from edikt_git.git.worktree import next_commit
from edikt_git.globs import globs
from edikt_git.hooks import commit, push
from edikt_git.hooks.message import commit_message
from edikt_git.hooks.record import post_commit
from edikt_git.hooks.tell import tell, tell_of_range
from edikt_git.install.detect import own_hook
from edikt_git.phrases import some
from edikt_git.policy import policy_of
from edikt_git.policy.names import rules_or_check
from edikt_git.report.files_only import checked_out
from edikt_git.report.next_step import Caller
from edikt_git.report.terminal import say, with_progress

MAX_OTHER_BRANCHES = 10
REFORMATTED = "edikt-git: an earlier hook changed files, so no check was run. Stage them, then commit again."
# What pre-commit and prek leave in an environment that they built.
BUILT_BY_FRAMEWORK = (".install_state_v1", ".install_state_v2", ".prek-hook.json")


def run(repo: Repo, name: str, arguments: Sequence[str]) -> int:
    scripts = _leave_environment(repo)
    code = _run(repo, name, arguments)
    if code and scripts and not shutil.which("edikt-git"):
        program = shlex.quote(os.path.join(scripts, "edikt-git"))
        say([f"edikt-git is not on your PATH. Install it, or use this hook's copy: {program}"], error=True)
    return code


def _leave_environment(repo: Repo) -> str:
    """A check's `python` must be the project's, not the one built for this hook. Returns that one's folder."""
    if not any(os.path.exists(os.path.join(sys.prefix, mark)) for mark in BUILT_BY_FRAMEWORK):
        return ""
    scripts = os.path.dirname(sys.executable)
    kept = (folder for folder in os.get_exec_path() if os.path.realpath(folder) != os.path.realpath(scripts))
    repo.env["PATH"] = os.environ["PATH"] = os.pathsep.join(kept)
    os.environ.pop("VIRTUAL_ENV", None)
    return scripts


def _run(repo: Repo, name: str, arguments: Sequence[str]) -> int:
    given = {
        key.removeprefix("PRE_COMMIT_"): value
        for key, value in os.environ.items()
        if key.startswith("PRE_COMMIT_")
    }
    by_git = "REMOTE_NAME" in given if name == "pre-push" else "GIT_INDEX_FILE" in os.environ
    if name == "pre-commit" and arguments[:1] == ["run"]:
        return _run_checks(repo, arguments[1:], given)
    if by_git and own_hook(repo, name):  # Our own hook does this work, and sees more.
        return 0
    if name == "commit-msg":
        return commit_message(repo, arguments[0])
    if name == "post-commit":
        return post_commit(repo)
    if name == "pre-push" and by_git:
        return _push(repo, given)
    if given.get("FROM_REF") and given.get("TO_REF"):
        chosen = revisions.parse(repo, f"{given['FROM_REF']}..{given['TO_REF']}")
        return tell_of_range(repo, gate.verdict(repo, Scope(chosen), GATE))
    if name == "pre-push":
        return push.pre_push(repo, "", [("HEAD", "HEAD", "HEAD", "-")])
    if _reformatted(repo) and not gate.verdict(repo, Scope(pending=next_commit(repo)), LOOK).allowed:
        say([REFORMATTED], error=True)
        return REFUSED
    if by_git or next_commit(repo).entries:
        return commit.pre_commit(repo, stashed=True)
    return tell(repo, checked_out(repo), Caller("gate --tree"))


def _reformatted(repo: Repo) -> bool:
    """pre-commit and prek hide unstaged edits. So any that we see were made by an earlier hook."""
    return "PRE_COMMIT" in os.environ and "GIT_INDEX_FILE" in os.environ and unstaged_edits(repo)


def _run_checks(repo: Repo, names: Sequence[str], given: dict[str, str]) -> int:
    """Run named checks in place of the project's own test hook, so that their results are kept as evidence."""
    if not names:
        raise EdiktError("edikt-run needs the name of a check, as in `args: [tests]`", USAGE)
    if _reformatted(repo):
        say([REFORMATTED], error=True)
        return REFUSED
    pushed = "REMOTE_NAME" in given and not given.get("REMOTE_BRANCH", "").startswith("refs/notes/")
    change = committed(repo, repo.commit(given.get("TO_REF") or "HEAD")) if pushed else next_commit(repo)
    for name in names:
        if not (rules := rules_or_check(policy := policy_of(repo, change), name)):
            policy.must_parse()
            raise EdiktError(f"edikt-run: git.checks has no check called {name}")
        only = tuple(Target(rule, paths=globs(rule.paths).among(change.entries)) for rule in rules)
        verdict = gate.verdict(repo, Scope(pending=change, only=only), with_progress(repo, VERIFY_NAMED))
        if not verdict.allowed:
            return tell(repo, verdict, Caller("push" if pushed else "commit", check=name))
    return 0


def _push(repo: Repo, given: dict[str, str]) -> int:
    """A framework passes on only one pushed ref. If that is a notes ref, we guess that the branch is HEAD."""
    ref = given.get("REMOTE_BRANCH", "")
    shown = None if ref.startswith("refs/notes/") else given.get("TO_REF") or given.get("LOCAL_BRANCH")
    tip = repo.commit(shown or "HEAD")
    lines = [("-", tip, "refs/heads/", "-"), ("-", "-", ref, given.get("FROM_REF") or "-")]
    code = push.pre_push(repo, given.get("REMOTE_URL") or given["REMOTE_NAME"], lines, guessed=not shown)
    spans = {
        b: revisions.unpushed(repo, repo.commit(b), [tip])
        for b in revisions.branches_beyond(repo, tip, MAX_OTHER_BRANCHES)
    }
    unproven = [branch for branch, span in spans.items() if not gate.verdict(repo, Scope(span), AUDIT).allowed]
    if unproven:
        names = some(branch.removeprefix("refs/heads/") for branch in unproven)
        warning = "edikt-git: warning: the framework lets this hook check only one pushed ref."
        say([f"{warning} Not proven, if you push them too: {names}"], error=True)
    return code
