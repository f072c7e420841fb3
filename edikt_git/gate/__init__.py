"""The only door to a verdict, and to keeping one."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from edikt_git.gate.ladder import Ladder
from edikt_git.gate.modes import Flags, Mode, Scope
from edikt_git.gate.policies import Policies
from edikt_git.gate.rules import rule_case
from edikt_git.git.repo import Repo
from edikt_git.model import Record, Verdict


def verdict(repo: Repo, scope: Scope, mode: Mode, flags: Flags = Flags()) -> Verdict:
    if scope.commits:
        from edikt_git.gate.ranges import Range  # The commit hook reads no history.

        return Range(repo, scope, mode, flags).verdict()
    assert scope.pending
    policies, lenient = Policies(repo, scope.pending, (), scope.config), False
    if scope.only:
        mode = replace(mode, reads=True)
    elif mode.runs != "nothing" and not mode.thorough:
        mode = replace(mode, runs="all") if policies.new.git.on_commit == "verify" else mode
        lenient = all(policy.git.on_commit == "warn" for policy in (policies.new, *policies.olds))
    ladder = Ladder(repo, mode, flags, policies.new.git.jobs, lenient)
    if scope.only or policies.see_a_tracker():
        from edikt_git.gate.change import with_claims  # Most commits make none.

        found = with_claims(ladder, policies, scope.only)
    else:
        found = ladder.verdict(ladder.within_mode(rule_case(policies, flags.judge)))
    return replace(
        found, tip=scope.pending, base=scope.pending.parents[:1], trust=policies.terms(policies.new).trust
    )


def record(
    repo: Repo,
    verdict: Verdict,
    *later: Verdict,
    results: bool = False,
    rulings: bool = False,
    given: Mapping[str, Sequence[Record]] = {},
    receipts: str = "",
) -> str:
    """Note the verdict's `results`, the `rulings` with their records, or what people have `given`.

    With `receipts`, which says how the claims were settled, write one where the policy asks. Returns its path.
    """
    from edikt_git.evidence.store import attach
    from edikt_git.gate import notes  # pre-commit writes nothing.

    attach(repo, given)
    if results:
        notes.keep_results(repo, verdict)
    if rulings:
        notes.write(repo, [verdict, *later])
    return notes.write_receipts(repo, verdict, receipts) if receipts else ""
