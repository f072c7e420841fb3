"""`approve` and `override`: a person's sign-off, and a recorded waiver."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from edikt_git.cli.output import emit
from edikt_git.errors import REFUSED, USAGE, EdiktError
from edikt_git.gate import notes as noting
from edikt_git.gate import targets
from edikt_git.gate.approvals import Act, approval_covers, blobs, edit_binding, waiver_binding
from edikt_git.gate.demands import demands
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.policies import Policies
from edikt_git.gate.present import write_receipts
from edikt_git.git import revisions
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk_change, next_commit
from edikt_git.history.review import Review
from edikt_git.model import PASSING, Case, Claim, Evidence, Rule, Trust, Verdict
from edikt_git.phrases import some
from edikt_git.policy import policy_at
from edikt_git.report import text
from edikt_git.report.data import describe
from edikt_git.report.terminal import say

MAX_REASON = 2000
NOT_WAITING = "no claim, rule or policy edit of that name is waiting. For pushed commits, give --since BASE"


class Ask(NamedTuple):
    """One record to give. `commit` is where it hangs, if the work is committed."""

    binding: str
    covering: frozenset[str]
    trust: Trust
    commit: str | None


class Place(NamedTuple):
    """Where the target may be waiting. `decide` gives the verdict on the target alone."""

    decide: Callable[[], Verdict]
    trust: Trust
    commit: str | None = None


def run(repo: Repo, options: Namespace) -> int:
    act: Act = "approval" if options.command == "approve" else "waiver"
    target, reason = options.target, options.reason.strip()
    if not 0 < len(reason) <= MAX_REASON:
        raise EdiktError(f"--reason needs some words, {MAX_REASON:,} characters at most", USAGE)
    ladder = Ladder(repo)
    on_disk = Policies(repo, disk_change(repo))
    failing = False
    for places in _places(ladder, on_disk, target, options.since):
        verdicts = [place.decide() for place in places]
        asks = {ask: None for p, v in zip(places, verdicts, strict=True) for ask in _asks(ladder, act, p, v)}
        if asks:
            break
        failing |= any(not verdict.allowed for verdict in verdicts)
    else:
        why = "it is held up by a check or a policy edit, which approving it cannot outweigh"
        why = why if failing and act == "approval" else NOT_WAITING
        raise EdiktError(f"nothing to {options.command} for {target}: {why}", REFUSED)

    shown = [line for lines in dict.fromkeys(tuple(_shown(verdict)) for verdict in verdicts) for line in lines]
    say([f"To {options.command}:", *shown], error=options.format != "text")
    if sys.stdin.isatty() and not options.yes:
        say([f"{options.command.title()} this? [y/N]"], error=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise EdiktError("nothing was recorded", REFUSED)
    records = []
    for ask in asks:
        records.append(ladder.people.give(act, ask.binding, ask.trust, target, reason, covering=ask.covering))
        noting.attach(repo, {ask.commit: records[-1:]} if ask.commit else {})

    after = [ruling for place in places for ruling in place.decide().rulings]
    waived = tuple(r for r in after if r.status == "overridden" and isinstance(r.subject, Rule))
    if waived and (tip := places[0].commit):  # An audit reads a rule's waiver from the verdict.
        noting.write(ladder, {tip: Verdict(waived)})
    receipt = write_receipts(on_disk.new, after, "approved" if act == "approval" else "overridden")
    blocked = any(ruling.blocks for ruling in after)
    how = "signed" if records[0].sig else "self-declared"
    lines = [f"{'Approved' if act == 'approval' else 'OVERRIDDEN'} by {records[0].by} ({how}): {reason}"]
    lines += ["Its other checks must still pass; `edikt-git verify` runs them."] * blocked
    lines += [f"Commit the receipt with the claim: git add {receipt}"] * bool(receipt)
    report = {"target": target, "records": msgspec.to_builtins(records), "settled": not blocked}
    emit(options.format, report | {"receipt": receipt or None}, lambda: lines)
    return 0


def _places(ladder: Ladder, on_disk: Policies, target: str, since: str | None) -> Iterator[list[Place]]:
    """Nearest first: the next commit, an open item, unpushed commits, the branch, all of history."""
    repo, tracker = ladder.repo, targets.split(on_disk.new, target)
    items = targets.items_at(on_disk.new, *tracker) if tracker else []

    def only(verdict: Verdict, review: Review | None = None) -> Verdict:
        def meant(subject: Claim | Rule, evidence: tuple[Evidence, ...]) -> bool:
            if target == "policy":
                return any(piece.demand.edits for piece in evidence)
            if isinstance(subject, Rule):
                return target in (subject.id, subject.alias, subject.id.partition(":")[0])
            names = [subject.item, *(review.walk.items_at_tip(subject) if review else ())]
            return any(tracker in ((item.file, ""), (item.file, item.id)) or item in items for item in names)

        rulings = tuple(ruling for ruling in verdict.rulings if meant(ruling.subject, ruling.evidence))
        return Verdict(rulings, edits=verdict.edits if target == "policy" else ())

    def uncommitted(policies: Policies, case: Callable[[Policies], Case] = demands) -> Place:
        return Place(lambda: only(ladder.verdict(case(policies))), policies.terms(policies.new).trust)

    def committed(chosen: revisions.Span) -> Place:
        review = Review(ladder, chosen)
        trust = policy_at(repo, next(iter(review.walk.base), chosen.tip)).trust
        decide = partial(Review, ladder, chosen)  # Afresh each time, since a review remembers what it found.
        return Place(lambda: only(decide().verdict(), review), trust, chosen.tip)

    if not since:
        yield [
            uncommitted(Policies(repo, next_commit(repo))),
            uncommitted(on_disk),
        ]
        if tracker and tracker[1] and (open_ := [item for item in items if not item.done]):
            place = uncommitted(on_disk, lambda policies: Case(tuple(targets.of_items(policies, open_))))
            yield [place._replace(commit=repo.resolve("HEAD"))]  # The tick may be made in another clone.
    if head := repo.resolve("HEAD"):
        recent = (
            revisions.unpushed(repo, head)
            if repo.text("for-each-ref", "refs/remotes")
            else revisions.single(repo, head)
        )
        yield [committed(revisions.since(repo, since, head) if since else recent)]
        if not since and (main := repo.resolve("refs/remotes/origin/HEAD")):
            yield [committed(revisions.since(repo, main, head))]
        if tracker and not since:
            yield [committed(revisions.Span(head))]


def _asks(ladder: Ladder, act: Act, place: Place, verdict: Verdict) -> Iterator[Ask]:
    for edit in verdict.edits if act == "approval" else ():
        if not ladder.people.find(act, edit_binding(edit), place.trust):
            yield Ask(edit_binding(edit), frozenset(), place.trust, place.commit)
    for ruling in verdict.rulings if not verdict.edits or act == "waiver" else ():
        commit = (isinstance(ruling.subject, Claim) and ruling.subject.commit) or place.commit
        for piece in (piece for piece in ruling.evidence if piece.status not in PASSING):
            demand = piece.demand
            if act == "waiver" and demand.binding:
                yield Ask(waiver_binding(demand), frozenset(blobs(piece)), demand.terms.trust, commit)
            elif act == "approval" and piece.asks and demand.need.origin != "contract":  # It has its own verbs.
                yield Ask(piece.asks, frozenset(approval_covers(piece)), demand.terms.trust, commit)


def _shown(verdict: Verdict) -> Iterator[str]:
    for edit in verdict.edits:
        yield from (
            f"  {edit.name}",
            f"    old: {edit.old or '(absent)'}",
            f"    new: {edit.new or '(absent)'}",
        )
    if not verdict.edits:
        report = describe(
            replace(verdict, rulings=tuple(r for r in verdict.rulings if r.status not in PASSING))
        )
        yield from filter(None, text.body(report, everything=True))
        if paths := {path: None for r in verdict.rulings for e in r.evidence for path in e.demand.paths}:
            yield f"  as these files are now: {some(paths, 20)}"
