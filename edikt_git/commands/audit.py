"""`audit`: the claims in history."""

import gc
from argparse import Namespace

from edikt_git.cli.output import emit, reach, read_file
from edikt_git.errors import USAGE, EdiktError
from edikt_git.gate.ladder import SKIPS, Ladder
from edikt_git.git import revisions
from edikt_git.git.repo import Repo
from edikt_git.history.audit import NEW_SIGNERS, NO_NOTES, audit
from edikt_git.history.review import NO_COMMITS
from edikt_git.policy import policy_at
from edikt_git.report import table
from edikt_git.report.anonymize import anonymize
from edikt_git.report.data import describe

OWN_WORDS = (NO_NOTES, NO_COMMITS, NEW_SIGNERS, "no evidence", "it has no check", *SKIPS.values())


def run(repo: Repo, options: Namespace) -> int:
    gc.set_threshold(100_000)  # Nearly all that an audit makes lives to its end.
    chosen = revisions.since_last_tag(repo) if options.range is None else revisions.parse(repo, options.range)
    config = None
    if options.config:
        from edikt_git.policy.config_reader import parse

        config = parse(read_file(options.config), options.config)
    if options.each and options.bisect:
        raise EdiktError("--bisect starts from a failure at the tip, so it does not go with --each", USAGE)
    rerun = options.rerun or options.each or options.bisect
    running = dict.fromkeys(("rerun", "everything", "thorough", "private"), rerun)
    ladder = Ladder(repo, reach(repo, options, policy_at(repo, chosen.tip, config), **running))
    verdict = audit(ladder, chosen, config, each=options.each, bisect=options.bisect, shard=options.shard)
    report = describe(verdict, chosen.name)
    if options.anonymize:
        report = anonymize(report, OWN_WORDS)
    emit(options.format, report, lambda: table.terminal(report))
    return verdict.exit_code
