"""The waivers, approvals, policy edits and flaky passes in a range."""

from collections.abc import Callable, Collection
from functools import cache, partial
from typing import Literal

from edikt_git.evidence.decisions import (
    Occasion,
    content_of,
    covered_blobs,
    covered_files,
    has_lines,
    why_ended,
)
from edikt_git.evidence.keys import edit_binding, file_mark, line_marks
from edikt_git.evidence.ledger import Ledger
from edikt_git.evidence.old_records import may_cover_any_file
from edikt_git.evidence.store import Store
from edikt_git.git import diffs
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import author_of, subject
from edikt_git.model import Change, Record, Verdict
from edikt_git.policy import policy_at
from edikt_git.report.schema import Excepted


def exceptions(repo: Repo, verdict: Verdict, from_notes: bool) -> list[Excepted]:
    """Each once. An audit runs no rules, so with `from_notes` their exceptions are read from the notes."""
    ledger = Ledger(repo)
    store, found, used = ledger.store, list[Excepted](), set[str]()
    author = cache(lambda commit: author_of(repo, commit) if commit else ("", ""))

    def add_decision(record: Record, target: str, commit: str | None, lapsed: bool = False) -> None:
        if record.type != "result" and record.outcome == "pass" and record.id not in used:
            used.add(record.id)
            own = record.by.lower() in map(str.lower, author(commit))
            trust = policy_at(repo, commit).trust if record.sig and commit else verdict.trust
            signed = ledger.assurance(record, trust) == "signed"
            found.append(Excepted(record.type, target, record.by, record.reason, commit, own, lapsed, signed))

    def add_by_author(
        type: Literal["waiver", "policy-edit"], target: str, why: str, commit: str | None
    ) -> None:
        found.append(Excepted(type, target, author(commit)[1], why, commit, True))

    if from_notes:
        noted, decisions = list(store.verdicts()), store.decisions()
        on_files = [record for record, _ in decisions.values() if "blobs" in record.facts]
        allowed = {(r.id, file, why): v.commit for v in noted for r in v.rules for file, _, why in r.allowed}
        introduced = _introducing_commits(repo, verdict, on_files, allowed)
        bindings = {edit_binding(edit): commit for commit, edits in verdict.edited.items() for edit in edits}
        for record, commits in decisions.values():
            here = next(filter(verdict.commits.__contains__, commits), None)
            on_policy = record.name == "policy" and (bindings.get(record.key) or here)
            if commit := introduced.get(record.id, here) if "blobs" in record.facts else on_policy:
                add_decision(record, record.name, commit, _has_lapsed(store, record, verdict.tip.tree))
        for rule, file, why in allowed:
            if commit := introduced.get((rule, file, why)):
                add_by_author("waiver", rule, f"{why} (in {file})", commit)
        edited = [(commit, edit.name) for commit, edits in verdict.edited.items() for edit in edits]
        edited += [(v.commit, edit[0]) for v in noted if v.commit in verdict.commits for edit in v.edits]
        for commit, names in _edits_by_commit(verdict, edited).items():
            add_by_author("policy-edit", ", ".join(names), subject(repo, commit), commit)
    for ruling in verdict.rulings:
        claim, target = ruling.subject.claim, ruling.subject.name
        commit = claim.commit if claim else verdict.tip.commit
        for piece in ruling.evidence:
            for record in piece.records:
                add_decision(record, "policy" if record.name == "policy" else target, commit)
                if piece.flaky and record.flaky and record.id not in used:
                    used.add(record.id)
                    why = f"{piece.demand.need.id} also failed on the same content"
                    found.append(Excepted("flaky", target, record.by or author(commit)[1], why, commit, False))
            for hit in (hit for hit in piece.hits if hit.waived and not from_notes):
                add_by_author("waiver", target, f"{hit.waived} (in {hit.file})", commit)
    if verdict.edits and not from_notes:
        add_by_author(
            "policy-edit", ", ".join({edit.name: None for edit in verdict.edits}), "", verdict.tip.commit
        )
    order = {commit: n for n, commit in enumerate(verdict.commits)}
    return sorted(dict.fromkeys(found), key=lambda entry: order.get(entry.commit or "", len(order)))


def _edits_by_commit(verdict: Verdict, edited: list[tuple[str, str]]) -> dict[str, list[str]]:
    """A push also notes its whole range's edits on its tip. List each under the commit that made it."""
    found: dict[str, list[str]] = {}
    made = {name for edits in verdict.edited.values() for name in (edit.name for edit in edits)}
    for commit, name in dict.fromkeys(edited):
        if name not in made or any(edit.name == name for edit in verdict.edited.get(commit, ())):
            found.setdefault(commit, []).append(name)
    return found


def _introducing_commits(
    repo: Repo, verdict: Verdict, records: list[Record], allowed: Collection[tuple[str, str, str]]
) -> dict[object, str]:
    """The commit that added what each decision covers. After a squash or rebase, no note names that commit."""
    found: dict[object, str] = {}
    by_blob = {mark: record.id for record in records for mark in covered_blobs(record)}
    named = {path for record in records for path in covered_files(record)}
    anywhere = any(map(may_cover_any_file, records))
    by_text: dict[str, list[tuple[object, Callable[[bytes], bool]]]] = {}
    for record in records:
        for path in covered_files(record) if "texts" in record.facts else ():
            by_text.setdefault(path, []).append((record.id, partial(has_lines, record, path)))
    for key in allowed:
        by_text.setdefault(key[1], []).append((key, partial(_contains, key[2].encode(errors="replace"))))
    history = [c for c in verdict.commits.values() if c.id not in repo.shallow] if records or allowed else []
    for change in diffs.walk(repo, history) if history else ():
        for path, entry in change.entries.items():
            if (anywhere or path in named) and (id := by_blob.get(file_mark(path, entry.new))):
                found.setdefault(id, change.commit or "")
            for what, holds in by_text.get(path, ()):
                if (
                    what not in found
                    and holds(content_of(repo, entry.new))
                    and not holds(content_of(repo, entry.old))
                ):
                    found[what] = change.commit or ""
    return found


def _contains(words: bytes, content: bytes) -> bool:
    return words in content


def _has_lapsed(store: Store, record: Record, tree: str) -> bool:
    """Whether a waiver covers nothing in this tree any more."""

    def whole_file(path: str) -> Occasion:
        blob = store.repo.lookup(tree, path) or ""
        lines = frozenset(line_marks(path, content_of(store.repo, blob)))
        return Occasion(Change(tree, (), ((),)), path=path, blob=blob, lines=lines)

    paths = covered_files(record) if record.type == "waiver" else ()
    return bool(paths) and all(why_ended(store, record, whole_file(path)) for path in paths)
