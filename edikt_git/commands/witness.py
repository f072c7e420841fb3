"""`witness`: ask git directly."""

import re

from edikt_git.checks.witness import ALWAYS_TRUE, ask, parse, shallow
from edikt_git.commands import Output
from edikt_git.errors import CANNOT_TELL, REFUSED
from edikt_git.git.diffs import committed
from edikt_git.git.repo import Repo
from edikt_git.model import Change, Result

ANSWERS = {"pass": ("✓", "confirmed"), "fail": ("✗", "refuted"), "unknown": ("?", "cannot tell")}


def run(repo: Repo, witnesses: list[str], at: str) -> Output:
    commit = repo.commit(at)
    cut_off = commit in repo.shallow
    change = (
        Change(repo.tree(commit), repo.parents(commit), ((),), commit) if cut_off else committed(repo, commit)
    )

    def answer(spec: str) -> Result:
        kind, _, rev = spec.partition(":")
        # A policy may not name HEAD, since that witness always holds. Here it means today's HEAD.
        if kind in ALWAYS_TRUE and re.match(r"(HEAD|@)([~^]|$)", rev) and repo.commit(rev) != commit:
            spec = f"{kind}:{repo.commit(rev)[:12]}"
        kind, name = parse(spec)
        if kind == "untouched" and cut_off:
            return shallow("this shallow clone lacks the commit's parent")
        # A branch may have moved since a claim named it. This command asks about where it is now.
        return ask(repo, spec, change, pinned=(kind in ALWAYS_TRUE and repo.resolve(name)) or "")

    results = {spec: answer(spec) for spec in witnesses}
    rows = [
        {"witness": spec, "status": ANSWERS[r.outcome][1], "detail": r.detail, "ref": r.facts.get("ref")}
        for spec, r in results.items()
    ]
    lines = ("{} {}: {}: {}".format(*ANSWERS[r.outcome], spec, r.detail) for spec, r in results.items())
    outcomes = {result.outcome for result in results.values()}
    code = REFUSED if "fail" in outcomes else CANNOT_TELL if "unknown" in outcomes else 0
    return Output({"commit": commit, "witnesses": rows}, lambda: lines, code)
