"""Witnesses: claims that git itself confirms, refutes or cannot tell."""

import re
from functools import lru_cache

from msgspec.structs import replace

from edikt_git.checks import Context, answered
from edikt_git.checks.named_paths import missing
from edikt_git.errors import USAGE, EdiktError
from edikt_git.evidence.keys import witness_key
from edikt_git.evidence.records import new_record
from edikt_git.files import STATE
from edikt_git.git import revisions
from edikt_git.git.diffs import committed, diff
from edikt_git.git.landing import Landing, landed
from edikt_git.git.repo import TREE, UNSHALLOW, Repo
from edikt_git.git.worktree import disk
from edikt_git.globs import Globs, escape, globs
from edikt_git.kinds import WITH_ARGUMENT
from edikt_git.model import Change, Demand, Evidence, Item, Result
from edikt_git.phrases import some
from edikt_git.policy import policy_of
from edikt_git.trace.sentences import named
from edikt_git.trace.view import view_of

NAMED_PATHS = "named-paths"
MAX_ARGUMENT = 4096
ALWAYS_TRUE = {"ancestor": r"(?:HEAD|@)(?:[~^]\d*|\^\{\w*\})*", "landed": r"(?:HEAD|@)(?:[~^]0|\^\{\w*\})*"}

_disk = lru_cache(maxsize=1)(disk)


def look(demand: Demand, at: Change, context: Context) -> Evidence:
    """git is asked each time. A record holds only what git may forget, such as a deleted branch's id."""
    try:
        return _look(demand, at, context)
    except EdiktError as error:
        if error.code != USAGE:
            raise
        return answered(demand, Result("unknown", str(error)), at)


def _look(demand: Demand, at: Change, context: Context) -> Evidence:
    repo, ledger, check, trust = context.repo, context.ledger, demand.check, demand.terms.trust
    kind, argument = parse(check.run)
    item = demand.subject.item if demand.subject.claim else None
    history = bool(demand.change.commit)
    if kind == "clean" and history and context.mode.rerun:
        return Evidence(demand, "exempt", "witness", "skipped: a rerun uses only what is committed")
    key = witness_key(demand)
    records = (
        ledger.trusted(ledger.store.find(check.definition, key), trust)
        if history and not context.mode.rerun
        else []
    )
    for record in sorted(records, key=lambda record: record.at, reverse=True):
        pin = str(record.facts.get("ref", ""))
        pin = pin if repo.resolve(pin) else str(record.facts.get("landed", pin))  # Squashed, then deleted.
        result = (
            ask(repo, check.run, at, item, pin) if pin else Result("pass", "the author's disk held the commit")
        )
        if result.outcome == "pass" and bool(pin) != (kind == "clean"):
            found = answered(demand, result, at)
            return replace(found, records=(record,), assurance=ledger.assurance(record, trust))
    if kind == "clean" and history:
        if not context.mode.author:
            return Evidence(demand, "unproven", "witness", "no record of the author's disk", "verify")
        at = committed(repo, repo.commit("HEAD"))
    result = ask(repo, check.run, at, item)
    evidence = answered(demand, result, at)
    if result.facts.get("paths") == 0:
        return replace(evidence, status="exempt", detail=f"skipped: {result.detail}", assurance=None)
    moving = not str(result.facts.get("ref", argument)).startswith(argument)
    if history and context.mode.author and result.outcome == "pass" and (kind == "clean" or moving):
        record = new_record(
            type="result", check=check.definition, key=key, outcome="pass", name=kind, facts=result.facts
        )
        return replace(evidence, records=(ledger.add(record, trust),))
    return evidence


def parse(spec: str) -> tuple[str, str]:
    """The kind and argument of a witness that can be asked."""
    kind, _, arg = (part.strip() for part in spec.partition(":"))
    kind = kind.lower()
    if kind == NAMED_PATHS:
        fault = "takes no argument" if arg else ""
    elif kind not in WITH_ARGUMENT:
        fault = f"is of no known kind; write {NAMED_PATHS}, or KIND:ARG with one of {', '.join(WITH_ARGUMENT)}"
    elif not arg:
        fault = f"needs an argument after `{kind}:`"
    elif len(arg) > MAX_ARGUMENT or re.search(r"[\0\ud800-\udc7f\udd00-\udfff]", arg):
        fault = f"must be plain text of at most {MAX_ARGUMENT} characters"
    elif kind in ALWAYS_TRUE and re.fullmatch(ALWAYS_TRUE[kind], arg):
        fault = "is always true, so it proves nothing; name a commit, tag or branch"
    elif kind in ("clean", "committed", "path", "untouched") and ".." in arg.split("/"):
        fault = "has `..` in its path; write the path from the top of the repository"
    else:
        fault = ""
    if fault:
        raise EdiktError(f"the witness `{spec.strip()[:120]}` {fault}", USAGE)
    return kind, arg


def ask(repo: Repo, spec: str, change: Change, item: Item | None = None, pinned: str = "") -> Result:
    """Ask git about `change`. `pinned` is an id to use for the witness's ref, such as the recorded one."""
    kind, arg = parse(spec)
    if kind == NAMED_PATHS:
        return _named_paths(repo, change, item)
    if kind in ("ancestor", "landed", "commit"):
        return _about_revision(repo, kind, arg, change, pinned)
    about = {"clean": _clean, "grep": _grep, "untouched": _untouched, "committed": _path, "path": _path}
    return about[kind](repo, arg, change)


def _about_revision(repo: Repo, kind: str, name: str, change: Change, pinned: str) -> Result:
    given = pinned or name
    is_id = bool(re.fullmatch(r"[0-9a-fA-F]{7,64}", given))
    rev = repo.resolve(given)
    if not rev and re.fullmatch(r"[0-9a-fA-F]{4,64}", given):
        if len(found := revisions.abbreviated(repo, given)) > 1:
            return Result("unknown", f"{name} is the start of {len(found)} commit ids; give more of it")
        rev = found[0] if found else None
    if not rev:
        result = _absent(repo, kind, name, change, given.lower() if is_id else "")
        return replace(result, facts=result.facts | {"ref": pinned}) if pinned else result
    if kind == "commit":
        return Result("pass", f"{name} is a commit here", facts={"ref": rev})
    result = (_ancestor if kind == "ancestor" else _landed)(repo, name, rev, change)
    moving = not pinned and not rev.startswith(re.split(r"[~^]", name)[0].lower())
    later = result.outcome != "pass" and change.commit != rev
    if moving and later and change.commit and revisions.is_ancestor(repo, change.commit, [rev]):
        # No ref is given back: recording today's id would turn this into a no.
        return Result("unknown", f"{name} has moved past this commit, and its id then was not recorded")
    return replace(result, facts=result.facts | {"ref": rev})


def _absent(repo: Repo, kind: str, name: str, change: Change, oid: str) -> Result:
    if kind == "landed" and oid and (landing := landed(repo, oid, change)):
        return _landing(repo, name, oid, landing, change)
    if repo.shallow:
        return shallow(f"{name} is not in this shallow clone")
    if kind == "commit" or (kind == "ancestor" and oid):
        return Result("fail", f"{name} is not a commit in this repository")
    return Result("unknown", f"{name} is not in this clone; fetch it, or correct the name")


def _ancestor(repo: Repo, name: str, rev: str, change: Change) -> Result:
    heads = revisions.tips(change)
    if revisions.is_ancestor(repo, rev, heads):
        return Result("pass", f"{name} is an ancestor")
    if revisions.cut_off(repo, heads):
        return shallow(f"{name} may be an ancestor beyond this shallow clone's history")
    return Result("fail", f"{name} is not an ancestor")


def _landed(repo: Repo, name: str, rev: str, change: Change) -> Result:
    if landing := landed(repo, rev, change):
        return _landing(repo, name, rev, landing, change)
    if revisions.cut_off(repo, [rev, *revisions.tips(change)]):
        return shallow(f"{name} may have landed beyond this shallow clone's history")
    return Result("fail", f"{name} is not an ancestor, and no commit carries its change")


def _landing(repo: Repo, name: str, rev: str, landing: Landing, change: Change) -> Result:
    def short(commit: str) -> str:
        return commit[:10] or "this commit"

    start = landing.commit
    if start not in ("", change.commit) and (
        start in repo.shallow or revisions.cut_off(repo, revisions.tips(change), since=start)
    ):
        return shallow(f"this shallow clone cannot show whether {name} was reverted")
    if landing.revert is not None:
        return Result("fail", f"{name} landed, and was reverted by {short(landing.revert)}")
    how = "is an ancestor" if start == rev else f"landed as {short(start)}"
    return Result(
        "pass", f"{name} {how} and is not reverted", facts={"landed": start} if start not in ("", rev) else {}
    )


def _grep(repo: Repo, text: str, change: Change) -> Result:
    heads = revisions.tips(change)
    for commit, _ in revisions.messages(repo, heads, text):
        return Result("pass", f"the message of {commit[:10]} holds the text")
    if revisions.cut_off(repo, heads):
        return shallow("no message in this shallow clone holds the text")
    return Result("fail", "no commit message holds the text")


def shallow(cause: str) -> Result:
    return Result("unknown", f"{cause}. Run `{UNSHALLOW}`.", facts={"fetch": UNSHALLOW})


def _clean(repo: Repo, path: str, change: Change) -> Result:
    if repo.bare:
        return Result("unknown", "a bare repository has no files on disk")
    scope, tree = _scope(repo, path, change), _disk(repo).tree
    differing = [e.path for e in diff(repo, change.tree, tree) if not e.path.startswith(f"{STATE}/")]
    if dirty := list(filter(scope.matches, differing)):
        return Result("fail", f"on disk, but not as committed: {some(dirty)}")
    if not (scope.everything or _holds(repo, change.tree, scope) or any(map(scope.matches, change.entries))):
        raise EdiktError(f"the witness `clean:{path}` matches no file", USAGE)
    return Result("pass", f"the disk holds what is committed at {path}")


def _path(repo: Repo, path: str, change: Change) -> Result:
    if _holds(repo, change.tree, _scope(repo, path, change)):
        return Result("pass", f"{path} is in the commit")
    return Result("fail", f"{path} is not in the commit")


def _untouched(repo: Repo, pattern: str, change: Change) -> Result:
    if touched := list(filter(_scope(repo, pattern, change).matches, change.entries)):
        return Result("fail", f"the change touches {some(touched)}")
    return Result("pass", f"the change touches nothing in {pattern}")


def _scope(repo: Repo, arg: str, change: Change) -> Globs:
    """A path that exists means itself, even one such as `app/[id]`; anything else is a glob."""
    path = "/".join(part for part in arg.split("/") if part not in ("", "."))
    if repo.lookup(change.tree, path) or any(f"{name}/".startswith(f"{path}/") for name in change.entries):
        return globs((escape(path), f"{escape(path)}/"))
    return globs((arg,))


def _holds(repo: Repo, tree: str, scope: Globs) -> bool:
    return not scope.nothing and any(
        _holds(repo, oid.hex(), scope.folder(name)) if mode == TREE else scope.matches(name)
        for name, (mode, oid) in repo.entries(tree).items()
    )


def _named_paths(repo: Repo, change: Change, item: Item | None) -> Result:
    if item is None:
        raise EdiktError(f"the witness `{NAMED_PATHS}` reads an item's text, so it works only on claims", USAGE)
    paths = named(f"{item.title}\n{item.text}")
    facts: dict[str, str | float] = {"paths": len(paths)}
    if not paths:
        return Result("pass", "the item names no file that it creates or edits", facts=facts)
    view = view_of(repo, change.tree, item, policy_of(repo, change).config.project_of)
    if absent := missing(repo, change.tree, paths, view):
        return Result("fail", f"named by the item, but not in the commit: {some(absent)}", facts=facts)
    return Result("pass", f"in the commit: {some(paths)}", facts=facts)
