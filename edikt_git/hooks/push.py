"""The hooks on both ends of a push."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from edikt_git import gate
from edikt_git.errors import REFUSED, EdiktError
from edikt_git.evidence import early_decisions
from edikt_git.gate.scope import LOOK, PUSH, Scope
from edikt_git.git import exchange, notes
from edikt_git.git.pushing import dry_run
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import head_ref, independent, is_ancestor, unpushed
from edikt_git.hooks.tell import tell_of_range
from edikt_git.model import Span, Verdict
from edikt_git.phrases import some
from edikt_git.policy import policy_at
from edikt_git.report.next_step import Caller
from edikt_git.report.terminal import say, with_progress
from edikt_git.runner.process_tree import OutOfTimeError, callers, time_limit

NOTES_SECONDS = 30


def pre_push(repo: Repo, remote: str, lines: Sequence[Sequence[str]], guessed: bool = False) -> int:
    """`lines` are git's: local ref, local id, remote ref, remote id. If `guessed`, git may push others."""
    updates = [line[1:] for line in lines]
    known = [commit for _, _, old in updates if (commit := repo.resolve(old))]
    tips = _tips(repo, {ref: new for new, ref, _ in updates})
    shares = bool(remote) and all(policy_at(repo, tip).git.push_notes for tip in tips)

    def judged() -> list[Verdict]:
        return [
            gate.verdict(repo, Scope(unpushed(repo, tip, known)), with_progress(repo, PUSH)) for tip in tips
        ]

    verdicts = judged()
    # What a colleague or CI has recorded may settle it.
    if not all(verdict.allowed for verdict in verdicts) and shares and _fetch_notes(repo, remote):
        verdicts = judged()
    for verdict in verdicts:
        # Policy that was only added is read from history, and is not worth a notes ref on the remote.
        worth_a_note = bool(verdict.rulings) or any(edit.old for edit in verdict.edits)
        gate.record(repo, verdict, rulings=verdict.allowed and worth_a_note)
    for tip in tips:
        early_decisions.attach_to(repo, tip)
    code = _tell_all(repo, verdicts)
    # Moving the remote's notes now would fail a push that names them itself.
    named = any(ref == notes.REF for _, ref, _ in updates)
    if not code and tips and shares and notes.tip(repo) and not named and not dry_run(callers("git")):
        _send_notes(repo, remote, () if guessed else tips)
    return code


def _tips(repo: Repo, pushed: Mapping[str, str]) -> list[str]:
    """Each pushed branch's commit, and each tag's that nothing else in the push contains."""
    commits = {
        ref: c for ref, new in pushed.items() if not ref.startswith("refs/notes/") and (c := repo.resolve(new))
    }
    branches = [commit for ref, commit in commits.items() if not ref.startswith("refs/tags/")]
    return list(dict.fromkeys([*branches, *independent(repo, dict.fromkeys(commits.values()))]))


def _tell_all(repo: Repo, verdicts: Sequence[Verdict]) -> int:
    """One refusal stops the whole push, so then only the refusals are printed."""
    refused = [verdict for verdict in verdicts if not verdict.allowed]
    return min([tell_of_range(repo, verdict, Caller("push")) for verdict in refused or verdicts], default=0)


def _fetch_notes(repo: Repo, remote: str) -> bool:
    """Whether our notes changed."""
    before = notes.tip(repo)
    with suppress(EdiktError), _in_time(repo):
        exchange.fetch(repo, remote)
    return notes.tip(repo) != before


def _send_notes(repo: Repo, remote: str, pushed: Sequence[str]) -> None:
    """The push goes on even if the remote refuses the notes."""
    try:
        with _in_time(repo):
            exchange.sync(repo, remote, pushed, insist=False)
    except EdiktError as error:
        _warn(str(error))


@contextmanager
def _in_time(repo: Repo) -> Iterator[None]:
    try:
        with time_limit(NOTES_SECONDS):
            yield
    except OutOfTimeError:
        repo.stop_reader()  # It may be halfway through an answer.
        _warn(f"the notes were not exchanged within {NOTES_SECONDS} s")


def _warn(trouble: str) -> None:
    say([f"edikt-git: warning: {trouble}", "  Your notes stay here until `edikt-git sync` works."], error=True)


def pre_receive(repo: Repo, lines: Sequence[Sequence[str]], signed: bool) -> int:
    """`lines` are git's: old id, new id, ref. Nothing from the push is run."""
    for old, new, ref in lines:
        if ref == notes.REF:
            repo.incoming_notes = repo.resolve(new)
            if loss := _notes_lost(repo, repo.resolve(old), repo.incoming_notes):
                raise EdiktError(
                    f"push refused, it {loss}. The notes may be the only copy of approvals and waivers.\n"
                    "Run `edikt-git sync`, which keeps the lines of both sides, then push again.",
                    REFUSED,
                )
    tips = _tips(repo, {ref: new for _, new, ref in lines})
    spans = {tip: Span(tip, ("--branches", "--tags")) for tip in tips}
    # Every commit that the default branch gains must meet its policy, even if another branch has it already.
    default = head_ref(repo)
    for old, new, ref in lines:
        if ref == default and (base := repo.resolve(old)) and (tip := repo.resolve(new)):
            spans[tip] = Span(tip, (base,), base)
    return _tell_all(
        repo, [gate.verdict(repo, Scope(span), replace(LOOK, signed=signed)) for span in spans.values()]
    )


def _notes_lost(repo: Repo, old: str | None, new: str | None) -> str:
    """What the server would lose by moving its notes ref from `old` to `new`."""
    if not old:
        return ""
    if not new or not is_ancestor(repo, old, [new]):
        return f"{'rewinds' if new else 'deletes'} {notes.REF}"
    lost = notes.only_in(repo, old, new)
    return f"drops lines from the note of {some(commit[:10] for commit in lost)}" if lost else ""
