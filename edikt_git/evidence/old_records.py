"""Reading records that earlier releases stored, which lack facts or have keys that are now made differently."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from edikt_git.evidence.store import Store
from edikt_git.git.diffs import commits
from edikt_git.git.repo import Repo
from edikt_git.model import Record, Requirement

Lookup = Callable[[Requirement, tuple[str, ...]], list[Record]]  # Results, where these files are left out.


def results_under_earlier_keys(store: Store, asked: Requirement, commit: str, find: Lookup) -> list[Record]:
    """Results whose keys an earlier release made. They count only for the commit that they are noted on."""
    left_out = asked.terms.left_out  # They also left out files that only have a tracker's name.
    found = find(asked, left_out)
    if asked.written_at:  # They were compared with the commit that wrote the item, and not with the last claim.
        compared = find(replace(asked, before=asked.written_at), left_out)
        found += [record for record in compared if "since" not in record.facts and record not in found]
    return [record for record in found if commit in store.noted_on(record)]


def all_name_their_content(results: Iterable[Record]) -> bool:
    """Whether each result has its digest. An older result has none, and may be for any commit."""
    return all("digest" in record.facts for record in results)


def counts_reopenings(decision: Record) -> bool:
    return str(decision.facts.get("reopened", "")).isdecimal()


def is_older_by_the_clock(repo: Repo, decision: Record, reopening: str) -> bool:
    """Compare times, for an older decision that did not store the number of its item's reopenings."""
    return decision.at < commits(repo, ["-1", reopening])[0].time


def may_cover_any_file(decision: Record) -> bool:
    """Whether a decision on a rule has the hashes of its files without their paths."""
    return "files" not in decision.facts
