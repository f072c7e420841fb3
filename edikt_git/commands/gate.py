"""`gate`: allow or refuse the staged change, a range, or the checked-out files."""

from argparse import Namespace

from edikt_git.cli.output import emit, reach
from edikt_git.errors import USAGE, EdiktError
from edikt_git.gate.ladder import Ladder
from edikt_git.gate.present import checked_out, receipts_command, staged
from edikt_git.git import revisions
from edikt_git.git.repo import Repo
from edikt_git.git.worktree import next_commit
from edikt_git.history.audit import keep_results
from edikt_git.history.review import Review
from edikt_git.hooks.commit import advised, verify_command
from edikt_git.policy import Policy, policy_at
from edikt_git.report import text
from edikt_git.report.data import describe


def run(repo: Repo, options: Namespace) -> int:
    if options.tree and (options.range or options.rerun or options.signed or options.judge):
        raise EdiktError("--tree reads files alone: it takes no range, --rerun, --signed or --judge", USAGE)
    if options.tree:
        verify = receipts_command(verdict := checked_out(repo))
    elif options.range is not None:
        chosen = revisions.parse(repo, options.range)
        how = reach(repo, options, policy_at(repo, chosen.tip), auto=True, everything=options.rerun)
        review = Review(Ladder(repo, how), chosen)
        verdict = review.verdict()
        verify = "" if verdict.allowed else verify_command(repo, chosen.tip, review.walk.base)
        if options.sign:
            keep_results(review.ladder, verdict.evidence, chosen.tip)
    else:
        change = next_commit(repo)
        how = reach(repo, options, Policy(repo, change.tree, change.parents))
        verdict, verify = advised(repo, change, staged(repo, change, how))
    verify = verify.replace("edikt-git verify", "edikt-git verify --sign") if options.signed else verify
    report = describe(verdict, options.range or "")
    explained = text.explain(report) if options.explain else ()
    emit(options.format, report, lambda: [*text.render(report, verify=verify), *explained])
    return verdict.exit_code
