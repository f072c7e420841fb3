"""Invariants of `decide`, and of which record stands."""

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from edikt_git.evidence.records import SEVERITY, standing
from edikt_git.gate.decide import REMEDIES, STATUSES, decide, remedy
from edikt_git.model import (
    POSTURES,
    Change,
    Check,
    Claim,
    Demand,
    Evidence,
    Item,
    Need,
    Record,
    Rule,
    Subject,
    Terms,
    Verdict,
)

CHANGE = Change("tree", (), ((),))
ABOUT = [Rule("a"), Rule("b"), *(Claim(Item("tasks.md", id, id, 1, True)) for id in "12")]
SUBJECTS = [Subject(about, CHANGE, Terms(())) for about in ABOUT]


@st.composite
def settled(draw, statuses=STATUSES, postures=POSTURES, least=0):
    """A demand, with none, one or several pieces of evidence."""
    check = Check(draw(st.sampled_from(["command", "witness", "judge", "forbid", "approval"])))
    need = Need("check", check, posture=draw(st.sampled_from(postures)))
    demand = Demand(need, Terms(()), subject=draw(st.sampled_from(SUBJECTS)))
    answers = st.tuples(st.sampled_from(statuses), st.sampled_from(REMEDIES))
    found = draw(st.lists(answers, min_size=least, max_size=3))
    return demand, [Evidence(demand, status, "evidence", remedy=remedy) for status, remedy in found]


def verdict(pairs, lenient=False, order=list):
    evidence = [piece for _, pieces in pairs for piece in pieces]
    demands = order([demand for demand, _ in pairs])
    subjects = [replace(s, demands=[d for d in demands if d.subject is s]) for s in SUBJECTS]
    return Verdict(
        decide(order([subject for subject in subjects if subject.demands]), order(evidence), lenient)
    )


@given(st.lists(settled()), st.booleans(), st.randoms())
def test_the_verdict_does_not_depend_on_order(pairs, lenient, random):
    def outline(found):
        return (
            found.exit_code,
            remedy(found),
            {r.subject.about: (r.status, r.blocks, r.remedy) for r in found.rulings},
        )

    shuffled = verdict(pairs, lenient, lambda things: random.sample(things, len(things)))

    assert outline(shuffled) == outline(verdict(pairs, lenient))


@given(st.lists(settled()), settled(), st.booleans())
def test_adding_a_demand_never_turns_refuse_into_allow(pairs, extra, lenient):
    assert verdict([*pairs, extra], lenient).allowed <= verdict(pairs, lenient).allowed


@given(st.lists(settled()), settled(["unknown"], ["block"], least=1), st.booleans())
def test_cannot_tell_never_becomes_a_pass(pairs, unknown, lenient):
    demand, evidence = unknown

    found = verdict([*pairs, (demand, [*evidence, Evidence(demand, "proven", "judge")])], lenient)

    assert not found.allowed and found.exit_code


@given(
    st.lists(st.tuples(st.sampled_from(SEVERITY), st.integers(0, 2), st.sets(st.integers(0, 6)))), st.randoms()
)
def test_which_record_stands_does_not_depend_on_order_and_a_live_failure_wins(rows, random):
    records = [
        Record(
            1, "result", str(n), "check", "key", outcome, at, supersedes=tuple(str(m) for m in older if m < n)
        )
        for n, (outcome, at, older) in enumerate(rows)
    ]
    live = [r for r in records if not any(r.id in other.supersedes for other in records)]

    stands = standing(random.sample(records, len(records)))

    assert stands == standing(records)
    assert any(r.outcome == "fail" for r in live) == bool(stands and stands.outcome == "fail")
