"""What the GitHub Action does: pick the range from the event, rerun it, and report."""

import os
from tempfile import TemporaryDirectory

from edikt_git import files, gate
from edikt_git.documents import decode, load_json
from edikt_git.errors import USAGE, EdiktError
from edikt_git.gate.modes import RERUN, Flags, Scope
from edikt_git.git import notes, revisions
from edikt_git.git.repo import Repo
from edikt_git.hooks import push
from edikt_git.model import Span
from edikt_git.report import markdown
from edikt_git.report.annotations import workflow_commands
from edikt_git.report.data import describe
from edikt_git.report.terminal import say

REMOTE = "origin"


def run(repo: Repo) -> int:
    """With a signing key, results are signed and shared; without one, nothing is written."""
    key, signer = (os.environ.pop(name, "") for name in ("EDIKT_SIGNING_KEY", "EDIKT_SIGNER"))
    if key:
        _use_key(repo, key, signer)
    if repo.shallow:
        revisions.unshallow(repo, REMOTE)
    try:
        notes.fetch(repo, REMOTE)  # Only approvals and waivers count in a rerun.
    except EdiktError as error:
        say([f"edikt-git: warning: no notes were fetched: {error}"])
    chosen = _span(repo)
    verdict = gate.verdict(repo, Scope(chosen), RERUN, Flags(sign=bool(key)))
    report, token = describe(verdict, chosen.name), os.urandom(16).hex()
    say([*workflow_commands(report), f"::stop-commands::{token}"])  # A check's output must not pass for one.
    code = push.tell(repo, verdict, "", error=False)
    say([f"::{token}::"])
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8", errors="replace") as file:
            file.write(markdown.render(report))
    if key:
        gate.record(repo, verdict, rulings=verdict.allowed)
        say([f"edikt-git: {notes.sync(repo, REMOTE)}"])
    return code


def _use_key(repo: Repo, key: str, signer: str) -> None:
    if not signer:
        raise EdiktError("a signing key needs `signer`, its name in .edikt/allowed_signers", USAGE)
    path = os.path.join(repo.cleanup.enter_context(TemporaryDirectory()), "key")
    files.write(path, key.strip().encode() + b"\n", 0o600)
    first = int(repo.env.get("GIT_CONFIG_COUNT", 0))
    for n, (name, value) in enumerate(
        {"gpg.format": "ssh", "user.signingKey": path, "user.email": signer}.items(), first
    ):
        repo.env |= {
            f"GIT_CONFIG_KEY_{n}": name,
            f"GIT_CONFIG_VALUE_{n}": value,
            "GIT_CONFIG_COUNT": str(n + 1),
        }
    repo.env.pop("EDIKT_SIGNING_KEY", None)


def _span(repo: Repo) -> Span:
    if given := os.environ.get("EDIKT_RANGE"):
        return revisions.parse(repo, given)
    head, path = repo.commit("HEAD"), os.environ.get("GITHUB_EVENT_PATH")
    match load_json(decode(files.read(path), path), path) if path else None:
        case {"pull_request": {"base": {"sha": str(base)}, "head": {"sha": str(proposed)}}}:
            _must_hold(repo, proposed)
            parents = repo.parents(head)  # The test merge may be on a newer base than the event names.
            base = parents[0] if parents[1:] == (proposed,) else base
        case {"merge_group": {"base_sha": str(base), "head_sha": str(proposed)}}:
            _must_hold(repo, proposed)
        case {
            "before": str(base),
            "after": str(pushed),
            "ref": str(ref),
            "repository": {"default_branch": main},
        }:
            _must_hold(repo, os.environ.get("GITHUB_SHA") or pushed)  # `after` may be a tag that is not here.
            if not repo.resolve(base):  # A new branch or tag, or a forced push.
                base = f"refs/remotes/{REMOTE}/{main}"
                if ref == f"refs/heads/{main}" or not repo.resolve(base):  # Nothing is known to be checked.
                    return revisions.parse(repo, "HEAD")
        case _:
            raise EdiktError("this event names no commits; give the action a `range`", USAGE)
    return revisions.parse(repo, f"{repo.commit(base)[:12]}..HEAD")


def _must_hold(repo: Repo, proposed: str) -> None:
    """With another commit checked out, as pull_request_target has it, an empty range would pass."""
    if not (commit := repo.resolve(proposed)) or not revisions.is_ancestor(repo, commit, ["HEAD"]):
        raise EdiktError(
            f"the checkout does not hold {proposed[:12]}, which this event is about. "
            "Run on pull_request or push, and leave `ref` of actions/checkout unset.",
            USAGE,
        )
