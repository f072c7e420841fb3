"""The hooks on both ends of a push."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from edikt_git.errors import EdiktError
from edikt_git.gate import notes as noting
from edikt_git.gate.ladder import Ladder, Reach
from edikt_git.git import notes
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import Span, unpushed
from edikt_git.history.review import Review
from edikt_git.hooks.commit import verify_command
from edikt_git.model import Claim, Ruling, Verdict
from edikt_git.policy import policy_at
from edikt_git.report import text
from edikt_git.report.data import describe
from edikt_git.report.terminal import say, watcher


def pre_push(repo: Repo, remote: str, lines: Sequence[Sequence[str]]) -> int:
    """`lines` are git's: local ref, local id, remote ref, remote id."""
    updates = [line[1:] for line in lines]
    known = [commit for _, _, old in updates if (commit := repo.resolve(old))]
    tips = _outermost(repo, [new for new, ref, _ in updates if not ref.startswith("refs/notes/")])
    exchange = bool(remote) and all(policy_at(repo, tip).git.push_notes for tip in tips)
    decided = [_review(repo, unpushed(repo, tip, known)) for tip in tips]
    # What a colleague or CI has recorded may settle it.
    if not all(verdict.allowed for _, verdict in decided) and exchange and _exchange(repo, remote, push=False):
        decided = [_review(repo, unpushed(repo, tip, known)) for tip in tips]
    for review, verdict in decided:
        record(review, verdict)
    code = _tell_all(decided)
    # Moving the remote's notes now would fail a push that names them itself.
    if not code and tips and exchange and notes.tip(repo) and all(ref != notes.REF for _, ref, _ in updates):
        _exchange(repo, remote, push=True)
    return code


def _outermost(repo: Repo, pushed: Sequence[str]) -> list[str]:
    """The pushed commits that no other one contains: a tag on a pushed branch is judged with that branch."""
    tips = list(dict.fromkeys(filter(None, map(repo.resolve, pushed))))
    return repo.text("merge-base", "--independent", *tips).split() if tips[1:] else tips


def _tell_all(decided: Sequence[tuple[Review, Verdict]]) -> int:
    """One refusal stops every ref, so then none is called allowed."""
    refused = [(review, verdict) for review, verdict in decided if not verdict.allowed]
    return min([tell(review, verdict, "push") for review, verdict in refused or decided], default=0)


def _review(repo: Repo, span: Span) -> tuple[Review, Verdict]:
    reach = Reach(auto=True, jobs=policy_at(repo, span.tip).git.jobs, watch=watcher(repo.cleanup))
    review = Review(Ladder(repo, reach), span)
    return review, review.verdict()


def _exchange(repo: Repo, remote: str, push: bool) -> bool:
    """Whether our notes changed. The push goes on whatever the remote thinks of notes."""
    before = notes.tip(repo)
    try:
        notes.sync(repo, remote, push)
    except EdiktError as error:
        say(
            [f"edikt-git: warning: {error}", "  Your notes stay here until `edikt-git sync` works."] * push,
            error=True,
        )
    return notes.tip(repo) != before


def tell(review: Review, verdict: Verdict, action: str, error: bool = True) -> int:
    walk = review.walk
    verify = "" if verdict.allowed else verify_command(review.repo, walk.span.tip, walk.base)
    # Whoever committed has seen which topics need review.
    rulings = tuple(
        r for r in verdict.rulings if r.blocks or any(e.demand.check.kind != "review" for e in r.evidence)
    )
    say(text.render(describe(replace(verdict, rulings=rulings)), action, verify), error)
    return verdict.exit_code


def record(review: Review, verdict: Verdict) -> None:
    """Write the notes that are missing: each claim's on its commit, and the rules' on the tip."""
    tip, by_commit = review.walk.span.tip, dict[str, list[Ruling]]()
    for ruling in verdict.rulings:
        claimed = isinstance(ruling.subject, Claim) and ruling.subject.commit
        if ruling.evidence[0].demand.binding:
            by_commit.setdefault(claimed or tip, []).append(ruling)
    verdicts = {commit: Verdict(tuple(rulings)) for commit, rulings in by_commit.items()}
    verdicts[tip] = replace(verdicts.get(tip, Verdict()), edits=verdict.edits)
    if verdict.allowed:
        noting.write(review.ladder, verdicts)


def pre_receive(repo: Repo, lines: Sequence[Sequence[str]], signed: bool) -> int:
    """`lines` are git's: old id, new id, ref. Nothing from the push is run."""
    repo.incoming_notes = next((repo.resolve(new) for _, new, ref in lines if ref == notes.REF), None)
    tips = _outermost(repo, [new for _, new, ref in lines if not ref.startswith("refs/notes/")])
    spans = {tip: Span(tip, ("--branches", "--tags")) for tip in tips}
    # The default branch holds all that it gains to its own policy, also what another branch already has.
    default = os.fsdecode(repo.run("symbolic-ref", "HEAD").stdout).strip()
    for old, new, ref in lines:
        if ref == default and (base := repo.resolve(old)) and (tip := repo.resolve(new)):
            spans[tip] = Span(tip, (base,), base)
    reviews = [Review(Ladder(repo, Reach(signed=signed)), span) for span in spans.values()]
    return _tell_all([(review, review.verdict()) for review in reviews])
