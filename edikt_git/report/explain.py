"""`--explain`: where each check came from, the rungs tried, the one that decided, and the time taken."""

from collections.abc import Iterator

from edikt_git.report.schema import Check, Report


def explanation(report: Report) -> Iterator[str]:
    checks = [(f"{claim.file}#{claim.id}", check) for claim in report.claims for check in claim.checks]
    # The findings of one check, on several lines, share one Check object.
    checks += {id(finding.check): (finding.rule, finding.check) for finding in report.findings}.values()
    yield ""
    yield "Demands:" if checks else "No claim was made and no rule applies, so there is nothing to check."
    for subject, check in checks:
        status = "passed" if check.status == "proven" else check.status
        undecided = check.status in ("unproven", "stale", "unknown")
        decided = "no rung decided" if undecided else f"decided by {check.rung}"
        yield f"  {subject}  {check.id}: {status} ({check.posture})"
        yield f"    from {_source(check)}{', in the old policy' if check.edits else ''}"
        yield f"    tried {' → '.join(check.tried) or 'structure'}; {decided}; {check.ms:g} ms"


def _source(check: Check) -> str:
    if check.origin:
        return check.origin
    return "the default for a claim with no check" if check.type == "none" else "require:"
