"""Which commits this clone has, and which are in a branch's history. A partial clone fetches nothing here."""

from collections.abc import Collection, Iterable

from edikt_git.git.repo import Repo


def _rev_list(repo: Repo, revs: Iterable[str], *options: str) -> set[str]:
    lines = "".join(f"{rev}\n" for rev in revs).encode()
    if not lines:
        return set()
    never_fetch = ("--missing=allow-any", "--ignore-missing")
    return set(repo.text("rev-list", *never_fetch, *options, "--stdin", input=lines).split())


def present(repo: Repo, ids: Iterable[str]) -> set[str]:
    """The commits that these ids name in this clone. A tag stands for its commit."""
    return _rev_list(repo, ids, "--no-walk=unsorted")


def reached(repo: Repo, commits: Collection[str], heads: Collection[str]) -> set[str]:
    """The commits that are among `heads` or, as far as this clone shows, in their history."""
    found = set(commits).intersection(heads)
    if others := present(repo, set(commits) - found).intersection(commits):
        found |= others - _rev_list(repo, [*others, *(f"^{head}" for head in present(repo, heads))])
    return found
