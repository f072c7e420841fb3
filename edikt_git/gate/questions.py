"""Which demands in a range have the same answer, so that it is looked up once."""

from collections.abc import Hashable

from edikt_git.checks.tests.named import named_by
from edikt_git.kinds import kind_of
from edikt_git.model import Demand


def question(demand: Demand) -> Hashable:
    """Equal for demands that any content answers alike."""
    check, terms, claim = demand.check, demand.terms, demand.subject.claim
    names_tests = check.junit and claim and named_by(claim.item)
    compared_with = None if kind_of(check).key == "content" else (demand.before, demand.paths)
    return check.definition, terms.left_out, terms.trust, compared_with, demand if names_tests else None
