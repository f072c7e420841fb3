"""`verify`: run checks, and record the evidence."""

import re
from argparse import Namespace
from collections.abc import Sequence

from msgspec.structs import replace

from edikt_git.checks.command import depth
from edikt_git.checks.pattern import KINDS as PATTERNS
from edikt_git.cli.output import emit, reach
from edikt_git.errors import MALFORMED, REFUSED, USAGE, EdiktError
from edikt_git.gate import targets
from edikt_git.gate.demands import demands
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.policies import Policies
from edikt_git.gate.present import write_receipts
from edikt_git.git import diffs, revisions
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import disk, staged_tree
from edikt_git.model import Case, Change, Demand, Verdict
from edikt_git.phrases import count, some
from edikt_git.report import edikt_files, text
from edikt_git.report.data import describe, disagreements
from edikt_git.report.terminal import say

NOTHING = "Nothing to verify: the change makes no claim and touches no rule with a command."


def run(repo: Repo, options: Namespace) -> int:
    _check_arguments(options)
    depth()
    change, untracked = _content(repo, options)
    policies = Policies(repo, change)
    ladder = Ladder(repo, reach(repo, options, policies.new, everything=True, thorough=True, author=True))
    if untracked and not options.falsify:
        notice = f"The evidence will hold only for a commit with {count(len(untracked), 'untracked file')}"
        say([f"{notice}: {some(untracked, 10)}"], error=True)
    name = f"{options.target}-{options.id}" if options.id else options.target or "change"
    named = options.target not in (None, "policy")
    if named:
        case = Case(tuple(_named(policies, options)), tuple(policies.new.problems))
        if options.falsify:
            from edikt_git.commands.falsify import falsify

            return falsify(ladder, case.demands, name, options.format)
        verdict = ladder.verdict(case)
    elif options.since or change.commit:
        verdict = _in_range(ladder, change, options.since)
    else:
        verdict = ladder.verdict(_runnable(demands(policies)))
    evidence = verdict.evidence
    if named and change.commit:
        from edikt_git.history.audit import keep_results

        keep_results(ladder, evidence, change.commit)

    rows = edikt_files.criteria(evidence)
    report = edikt_files.verify_report(repo, name, options.phase or "all", change, [row for row, _ in rows])
    lines = [*edikt_files.verify_lines(rows, report["summary"]), *disagreements(evidence)] if rows else []
    lines += [text.PRIVATE] * any(
        e.status == "failed" and e.result and "private" in e.result.facts for e in evidence
    )
    stem = re.sub(r"[^\w.-]+", "-", name)[-120:] + (f"-phase-{options.phase}" if options.phase else "-all")
    if rows:
        edikt_files.save(repo, f"verify/{stem}", report, report["ran_at"], lines)
    if receipt := write_receipts(policies.new, verdict.rulings, "verified"):
        lines.append(f"Commit the receipt with the claim: git add {receipt}")
    left = _left_over(verdict, named and bool(rows))
    emit(options.format, report, lambda: lines if lines or left else [NOTHING])
    say(left, error=True)

    failed = report["summary"]["failed"] + report["summary"]["timeout"]
    code = verdict.exit_code
    if named and not any(problem.blocks for problem in verdict.problems):
        code = REFUSED if failed else MALFORMED if left else 0
    return 0 if code == REFUSED and options.allow_failures else code


def _check_arguments(options: Namespace) -> None:
    record = options.target in targets.RECORDS
    for wrong, cause in (
        (options.staged and options.at, "give --staged or --at, not both"),
        (record != bool(options.id), "an ID goes with gov, prd or spec, as in `verify gov INV-001`"),
        (options.phase is not None and (record or options.target in (None, "all")), "--phase needs a plan"),
        (options.since and options.target not in (None, "policy"), "--since takes no plan or target"),
        (options.falsify and options.target in (None, "policy"), "--falsify needs a plan or a target"),
    ):
        if wrong:
            raise EdiktError(cause, USAGE)


def _content(repo: Repo, options: Namespace) -> tuple[Change, Sequence[str]]:
    if options.at and (commit := repo.resolve(options.at)):
        return diffs.committed(repo, commit), ()
    untracked: Sequence[str] = ()
    if options.at:
        tree = repo.resolve(options.at, "tree") or repo.commit(options.at)
    else:
        tree, untracked = (staged_tree(repo), ()) if options.staged else disk(repo)[:2]
    return diffs.change(repo, tree, repo.heads()), untracked


def _named(policies: Policies, options: Namespace) -> list[Demand]:
    if options.id:
        return targets.of_record(policies, options.target, options.id)
    if options.target == "all":
        return targets.of_all(policies, options.gov_only)
    return targets.of_target(policies, options.target, options.phase)


def _runnable(case: Case) -> Case:
    """Pattern rules need no evidence; the gate reads them itself."""
    return replace(case, demands=tuple(d for d in case.demands if d.check.kind not in PATTERNS))


def _in_range(ladder: Ladder, change: Change, since: str | None) -> Verdict:
    from edikt_git.history.audit import keep_results
    from edikt_git.history.review import Review

    repo = ladder.repo
    tip = change.commit or repo.commit("HEAD")
    after = change if not change.commit and change.entries else None
    review = Review(
        ladder, revisions.since(repo, since, tip) if since else revisions.single(repo, tip), after=after
    )
    case = _runnable(review.case())
    evidence = review.settle(case.demands)
    keep_results(ladder, evidence, tip)
    return review.decide(case, evidence)


def _left_over(verdict: Verdict, only_problems: bool) -> list[str]:
    """What no run can settle, in the gate's words."""
    asking = tuple(r for r in verdict.rulings if r.blocks and r.remedy in ("ask", "wait") and not only_problems)
    left = replace(verdict, rulings=asking, edits=(), notices=())
    return [] if left.allowed else text.render(describe(left))
