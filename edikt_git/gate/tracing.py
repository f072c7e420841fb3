"""Handing a case's claims to the trace, and making a demand of what it finds missing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from edikt_git.checks import grouped
from edikt_git.gate.claims import Claims
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.lineage import Stories, Story
from edikt_git.gate.modes import NOTE
from edikt_git.gate.policies import Policies
from edikt_git.kinds import kind_of
from edikt_git.model import Case, Change, Check, Claim, Commit, Demand, Item, Need, Tick, Trace
from edikt_git.policy import Policy
from edikt_git.policy.requirements import is_proof
from edikt_git.trace import trace
from edikt_git.trackers.claims import compare


class History(NamedTuple):
    """What is known of the commits around the claims. `heads` are those just before them."""

    stories: Stories
    story_of: Callable[[Claim], Story]
    heads: Sequence[str]
    commits: Mapping[str, Commit]
    tip: Change


class Squash(NamedTuple):
    """A range's whole change as one commit. `claims` has the range's claim for each item that it marks done."""

    policies: Policies
    base: Sequence[str]
    claims: Mapping[Item, Claim]


def history_of(policies: Policies) -> History:
    """Around one change."""
    repo, change = policies.repo, policies.change
    stories = Stories(repo)
    stories.follow(change, compare(repo, policies.new.formats, change))
    return History(stories, lambda claim: stories.of(claim.item), change.parents, {}, change)


def traced(
    ladder: Ladder, case: Case, policy: Policy, history: Callable[[], History], squash: Squash | None = None
) -> Case:
    """The traces go to the ladder's context."""
    claimed = (demand for demand in case.demands if isinstance(demand.subject, Claim))
    groups = grouped(claimed, lambda demand: demand.subject)
    # post-commit does not show it, and `verify` only for what is ticked.
    ticked = any(isinstance(group[0].subject, Claim) and group[0].subject.item.done for group in groups)
    shown = policy.git.trace != "off" and ladder.mode != NOTE and ticked
    needed = ladder.flags.pin or (ladder.flags.signed and ladder.mode.reads)
    if not groups or not (shown or needed or any(_needs_it(d) for group in groups for d in group)):
        return case
    claims = {claim: group for group in groups if isinstance(claim := group[0].subject, Claim)}
    ticks, traces = _traces(ladder, claims, policy, history(), case.history)
    refusals = {claim: _refusal(ladder, own[0], traces[claim]) for claim, own in claims.items()}
    for claim, demand, found in _missing_in_squash(ladder, squash) if squash else ():
        if claim in claims and not refusals[claim]:
            traces[claim] = found
            refusals[claim] = _refusal(
                ladder, replace(demand, subject=claim, change=ticks[claim].change), found
            )
    ladder.context.traces = traces
    demands = [
        replace(demand, tick=ticks[claim]) for claim, own in claims.items() for demand in own + refusals[claim]
    ]
    return replace(case, demands=(*demands, *(d for d in case.demands if not isinstance(d.subject, Claim))))


def _traces(
    ladder: Ladder, claims: Mapping[Claim, list[Demand]], policy: Policy, known: History, history: bool
) -> tuple[dict[Claim, Tick], dict[Claim, Trace]]:
    known.stories.complete(known.heads, list(map(known.story_of, claims)))
    ticks = {claim: _tick(ladder, claim, demands, known) for claim, demands in claims.items()}
    watch = ladder.flags.reading
    return ticks, trace(
        ladder.repo,
        [*ticks.values()],
        policy.formats,
        known.commits,
        known.tip,
        history,
        watch,
        policy.config.project_of,
    )


def _missing_in_squash(ladder: Ladder, squash: Squash) -> Iterator[tuple[Claim, Demand, Trace]]:
    """A later commit of the branch may have deleted the work, or put a stub in its place."""
    change = replace(squash.policies.change, commit=None)
    pending = Policies(ladder.repo, change, squash.base, squash.policies.config)
    claims = Claims(pending).all()
    for claim, found in _traces(ladder, claims, pending.new, history_of(pending), True)[1].items():
        if found.verdict == "missing":
            yield squash.claims[claim.item], claims[claim][0], found


def _needs_it(demand: Demand) -> bool:
    return kind_of(demand.check).traced or demand.terms.trace_blocks is not None


def _tick(ladder: Ladder, claim: Claim, demands: list[Demand], known: History) -> Tick:
    repo, first, story = ladder.repo, demands[0], known.story_of(claim)
    change, path = first.change, (claim.was or claim.item).file
    if (entry := change.entries.get(path)) or not change.parents:
        before = entry.old if entry else None
    else:
        before = repo.lookup(repo.tree(change.parents[0]), path)
    previous = next((step.commit for step in known.stories.claims_in(path, before)), "")
    checks = tuple(d.check for d in demands if kind_of(d.check).rung in ("command", "measure"))
    answered = any(d.older and is_proof(d.check) for d in demands) or (
        bool(first.binding and change.parents) and ladder.people.approves(first)
    )
    return Tick(claim, change, story.written or "", previous, checks, answered)


def _refusal(ladder: Ladder, demand: Demand, found: Trace) -> list[Demand]:
    """A signed run vouches for work that is there, so under `--signed` work that was taken back refuses too."""
    edits = demand.terms.trace_blocks
    if ladder.flags.signed and any(reason.code == "undone" for reason in found.reasons):
        edits = ()
    if found.verdict != "missing" or edits is None or not demand.binding:
        return []
    need = Need("trace", Check("trace"), "its work is missing", "trace")
    return [Demand(demand.subject, need, demand.change, demand.terms, demand.binding, edits=edits)]
