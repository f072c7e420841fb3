"""A range's claims as they stand at its end, where later commits edited the item, its checks or its work."""

from collections.abc import Mapping

from msgspec.structs import replace

from edikt_git.gate.carry import Carry
from edikt_git.gate.claims import Claims
from edikt_git.gate.decide import blocks
from edikt_git.gate.policies import Policies
from edikt_git.gate.tracing import Squash
from edikt_git.gate.walk import WITHDRAWN, Walk, skip
from edikt_git.git import diffs
from edikt_git.kinds import kind_of
from edikt_git.model import Case, Change, Claim, Demand, Item, Trace
from edikt_git.policy.requirements import claim_needs
from edikt_git.trace.paths import is_planning
from edikt_git.trackers.vanished import reads_done
from edikt_git.trackers.versions import work_is_gone
from edikt_git.trackers.words import plain

TAKEN_BACK = replace(WITHDRAWN, text="the item is gone, and its work was taken back")


def mended(carry: Carry, claim: Claim, demands: list[Demand]) -> list[Demand]:
    """A later commit may give a claim its first check, or repair one. The earlier demands stand too."""
    walk, ladder, repo = carry.walk, carry.ladder, carry.walk.repo
    own = [demand for demand in demands if not demand.edits]
    items = [item for item in walk.items_at_tip(claim) if item.done]
    if not items or not own or not own[0].binding or claim.commit in (None, walk.tip.commit):
        return demands
    # Archiving a task does not change which entries of `claims:` match it.
    item = replace(items[0], file=claim.item.file) if claim.item.kind == "task" else items[0]
    needs = claim_needs(walk.final, item)
    now, then = {(n.check, n.posture) for n in needs}, {(d.check, d.need.posture) for d in own}
    if ladder.rerun:  # The checks that the item has now are its own, whenever it got them.
        added = [need for need in needs if need.own and (need.check, need.posture) not in then]
        demands = demands + [replace(own[0], need=need, older=False) for need in added if then < now]
    if then == now or (then < now and claim not in walk.unreadable):  # A later demand is not its debt.
        return demands
    known = ladder.with_people(map(carry.look, demands))
    if claim not in walk.unreadable and not any(map(blocks, known)):
        return demands
    since = diffs.change(repo, walk.tip.tree, [claim.commit or ""], walk.tip.commit)
    claims = Claims(Policies(repo, since, (), walk.config))
    earlier = Claims(Policies(repo, own[0].change, (), walk.config))
    terms = replace(own[0].terms, left_out=walk.final.left_out)
    current = [earlier.demand(claim, need, terms, own[0].binding) for need in needs]
    gone = claims.beyond(claims.policies.olds[0], own, current)
    if walk.strict:  # An edit that the range only merged in from its base is not the range's.
        landed = {edit for base in walk.base for edit in claims.policies.between(claim.commit or "", base)}
        gone = [demand for demand in gone if not landed.issuperset(demand.edits)]
    else:  # A check that held until it was replaced may not even start at the tip.
        gone = [d for d in gone if not kind_of(d.check).key or not carry.earlier(d)]
    return current + gone + [d for d in demands if d.edits and (d.check, d.need.posture) not in now]


def as_squashed(walk: Walk, net: Policies, claims: dict[Claim, list[Demand]]) -> Squash:
    """Add what one commit with the range's whole change would be asked, so that a rerun refuses no less."""
    latest = {item: claim for claim in claims for item in walk.items_at_tip(claim)}
    for squashed, demands in Claims(net).all().items():
        if not (claim := latest.get(squashed.item)) or not claims[claim][0].binding:
            walk.story_of[squashed], claims[squashed] = walk.stories.of(squashed.item), demands
            latest[squashed.item] = squashed
            continue
        own = claims[claim]
        asked = {(d.check.definition, d.need.posture, d.edits): n for n, d in enumerate(own)}
        for demand in demands:
            if (n := asked.get((demand.check.definition, demand.need.posture, demand.edits))) is not None:
                own[n] = replace(own[n], binding=demand.binding)
            else:
                own.append(replace(demand, subject=claim, change=own[0].change))
    return Squash(net, walk.base, latest)


def without_taken_back(walk: Walk, case: Case, traces: Mapping[Claim, Trace]) -> Case:
    """An item that is gone together with its work claims nothing any more."""

    def taken_back(claim: Claim, change: Change) -> bool:
        if change.commit == walk.tip.commit or walk.items_at_tip(claim):
            return False
        undone = claim in traces and any(reason.code == "undone" for reason in traces[claim].reasons)
        formats = walk.final.formats
        worked = not all(is_planning(path, claim.item.file, formats) for path in change.entries)
        undone = undone or (worked and work_is_gone(walk.repo, formats, change, walk.tip.tree))
        return undone and not _still_written(walk, claim.item)

    gone = {
        claim: skip(claim, demands[0].change, TAKEN_BACK, demands[0].terms.project)
        for claim, demands in walk.claims.items()
        if demands[0].binding and taken_back(claim, demands[0].change)
    }
    kept = (gone.get(d.subject, d) if isinstance(d.subject, Claim) else d for d in case.demands)
    return replace(case, demands=tuple(dict.fromkeys(kept))) if gone else case


def _still_written(walk: Walk, item: Item) -> bool:
    """Its line may have lost only its box, and still read as done."""
    blob, title = walk.repo.lookup(walk.tip.tree, item.file), plain(item.title)
    lines = walk.repo.read(blob).decode(errors="replace").splitlines() if blob and title else ()
    return any(title in plain(line) and reads_done(line) for line in lines)
