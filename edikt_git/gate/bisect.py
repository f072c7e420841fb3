"""The commit at which a claim stopped holding."""

from collections.abc import Hashable

from msgspec.structs import replace

from edikt_git.gate.ladder import Ladder
from edikt_git.gate.questions import question
from edikt_git.gate.ranges import Range
from edikt_git.git.revisions import leading_to, listed, subject
from edikt_git.kinds import kind_of
from edikt_git.model import Demand, Evidence


class Bisection:
    """Claims that share a check share its runs, so a hundred cost little more than one."""

    def __init__(self, ladder: Ladder, judged: Range) -> None:
        self.repo, self.ladder, self.range = ladder.repo, ladder, judged
        self._passed: dict[Hashable, dict[str, bool]] = {}

    def find(self, evidence: Evidence) -> Evidence:
        """Find the first failing commit among those that lead from the claim's proof to the tip."""
        demand, bad, regressed = evidence.demand, self.range.tip.commit or "", evidence.status == "regressed"
        if not (regressed or evidence.status == "failed") or not demand.subject.claim:
            return evidence
        if not (start := evidence.commit if regressed else demand.subject.claim.commit) or start == bad:
            return evidence
        known = self._passed.setdefault(question(demand), {}) if kind_of(demand.check).key else {}

        def passes(commit: str) -> bool:
            if commit not in known:
                known[commit] = self._ask(demand, commit).status == "proven"
            return known[commit]

        path = leading_to(self.repo, start, bad)
        # A check that passes nowhere on this machine says nothing about any commit.
        if not (regressed and any(map(known.get, path))) and not passes(start):
            return evidence
        good = [start]
        while path := [commit for commit in path if commit != bad]:
            middle = next((commit for commit in path if commit in known), path[len(path) // 2])
            if passes(middle):
                good.append(middle)
            else:
                bad = middle
            suspects = set(listed(self.repo, bad, "--not", *good))
            path = [commit for commit in path if commit in suspects]
        detail = f'held at {start[:10]}, broke at {bad[:10]} "{subject(self.repo, bad)}"'
        return replace(evidence, status="regressed", detail=detail, commit=start, broke=bad)

    def _ask(self, demand: Demand, commit: str) -> Evidence:
        at = self.range.content(commit)
        if kind_of(demand.check).key:
            return self.ladder.run([demand], at)[demand]
        return self.ladder.look(demand, at)
