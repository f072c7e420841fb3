"""The hooks on both ends of a push."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from edikt_git import gate
from edikt_git.errors import EdiktError
from edikt_git.gate.advice import advised
from edikt_git.gate.decide import undecidable
from edikt_git.gate.modes import GATE, LOOK, Flags, Scope
from edikt_git.git import notes
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import head_ref, independent, unpushed
from edikt_git.hooks.commit import watched
from edikt_git.model import Span, Verdict
from edikt_git.policy import policy_at
from edikt_git.report import text
from edikt_git.report.data import describe
from edikt_git.report.terminal import say


def pre_push(repo: Repo, remote: str, lines: Sequence[Sequence[str]]) -> int:
    """`lines` are git's: local ref, local id, remote ref, remote id."""
    updates = [line[1:] for line in lines]
    known = [commit for _, _, old in updates if (commit := repo.resolve(old))]
    tips = _tips(repo, {ref: new for new, ref, _ in updates})
    exchange = bool(remote) and all(policy_at(repo, tip).git.push_notes for tip in tips)

    def judged() -> list[Verdict]:
        return [gate.verdict(repo, Scope(unpushed(repo, tip, known)), GATE, watched(repo)) for tip in tips]

    verdicts = judged()
    # What a colleague or CI has recorded may settle it.
    if not all(verdict.allowed for verdict in verdicts) and exchange and _exchange(repo, remote, push=False):
        verdicts = judged()
    for verdict in verdicts:
        gate.record(repo, verdict, rulings=verdict.allowed)
    code = _tell_all(repo, verdicts)
    # Moving the remote's notes now would fail a push that names them itself.
    if not code and tips and exchange and notes.tip(repo) and all(ref != notes.REF for _, ref, _ in updates):
        _exchange(repo, remote, push=True)
    return code


def _tips(repo: Repo, pushed: Mapping[str, str]) -> list[str]:
    """Each pushed branch's commit, and each tag's that nothing else in the push contains."""
    commits = {
        ref: c for ref, new in pushed.items() if not ref.startswith("refs/notes/") and (c := repo.resolve(new))
    }
    branches = [commit for ref, commit in commits.items() if not ref.startswith("refs/tags/")]
    return list(dict.fromkeys([*branches, *independent(repo, dict.fromkeys(commits.values()))]))


def _tell_all(repo: Repo, verdicts: Sequence[Verdict]) -> int:
    """One refusal stops every ref, so then none is called allowed."""
    refused = [verdict for verdict in verdicts if not verdict.allowed]
    return min([tell(repo, verdict, "push") for verdict in refused or verdicts], default=0)


def _exchange(repo: Repo, remote: str, push: bool) -> bool:
    """Whether our notes changed. The push goes on whatever the remote thinks of notes."""
    before = notes.tip(repo)
    try:
        notes.sync(repo, remote, push)
    except EdiktError as error:
        say(
            [f"edikt-git: warning: {error}", "  Your notes stay here until `edikt-git sync` works."] * push,
            error=True,
        )
    return notes.tip(repo) != before


def tell(repo: Repo, verdict: Verdict, action: str, error: bool = True) -> int:
    verdict, verify = advised(repo, verdict)
    # Whoever committed has seen which topics need review.
    rulings = tuple(ruling for ruling in verdict.rulings if ruling.blocks or not undecidable(ruling))
    say(text.render(describe(replace(verdict, rulings=rulings)), action, verify), error)
    return verdict.exit_code


def pre_receive(repo: Repo, lines: Sequence[Sequence[str]], signed: bool) -> int:
    """`lines` are git's: old id, new id, ref. Nothing from the push is run."""
    repo.incoming_notes = next((repo.resolve(new) for _, new, ref in lines if ref == notes.REF), None)
    tips = _tips(repo, {ref: new for _, new, ref in lines})
    spans = {tip: Span(tip, ("--branches", "--tags")) for tip in tips}
    # The default branch holds all that it gains to its own policy, also what another branch already has.
    default = head_ref(repo)
    for old, new, ref in lines:
        if ref == default and (base := repo.resolve(old)) and (tip := repo.resolve(new)):
            spans[tip] = Span(tip, (base,), base)
    return _tell_all(
        repo, [gate.verdict(repo, Scope(span), LOOK, Flags(signed=signed)) for span in spans.values()]
    )
