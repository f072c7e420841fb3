"""One walk through a range, gathering its claims and what they demand."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from edikt_git.errors import MalformedError, Problem
from edikt_git.gate.claims import Claims
from edikt_git.gate.lineage import Name, Stories, Story, name_of
from edikt_git.gate.policies import Policies
from edikt_git.gate.rules import trailer_demands
from edikt_git.git import diffs
from edikt_git.git.diffs import commits
from edikt_git.git.reader import AT_ONCE
from edikt_git.git.repo import Repo
from edikt_git.git.revisions import independent, listed
from edikt_git.model import Change, Check, Claim, Demand, Dropped, Edit, Item, Need, Span, Terms, Watch
from edikt_git.policy import Policy, load_config, policy_at, policy_of
from edikt_git.policy.config import CONFIG, Config
from edikt_git.trackers.read import read_at
from edikt_git.trackers.words import is_set_aside

BEFORE_ADOPTION, WITHDRAWN = Check("skip", "before adoption"), Check("skip", "withdrawn")


class Walk:
    """`after` is content that is not committed yet, taken as the range's last commit.

    With `strict`, the policy where the range starts judges each commit too.
    """

    def __init__(
        self, repo: Repo, span: Span, strict: bool, config: Config | None, after: Change | None
    ) -> None:
        self.repo, self.span, self.config, self.after = repo, span, config, after
        self.commits = {commit.id: commit for commit in diffs.commits(repo, span.revs)}
        diffs.prefetch(repo, (commit.tree for commit in self.commits.values()))
        self.cut_off = not repo.shallow.isdisjoint(self.commits)
        self.tip = after or self.content(span.tip)
        self.final = policy_of(repo, self.tip, config)
        self.base = ([span.base] if span.base else self.boundary) if strict else []
        self.strict = strict
        self.claims: dict[Claim, list[Demand]] = {}
        self.others: list[Demand] = []  # Of trailers, and of phases that start.
        self.problems: dict[tuple[str, int, str], Problem] = {}
        self.unreadable: set[Claim] = set()  # Claims whose policy did not parse when they were made.
        self.edited: dict[str, list[Edit]] = {}  # For an audit: the pieces of config that each commit edits.
        self.touched: dict[str, list[str | None]] = {}  # For each path, the commits that change it.
        self.stories, self.story_of = Stories(repo), dict[Claim, Story]()
        self._dropped: list[Dropped] = []
        self._at_tip: dict[str, dict[Name, Item]] = {}

    def content(self, commit: str) -> Change:
        """A commit as a place to look for evidence, without its diff."""
        known = self.commits.get(commit)
        return Change(self.repo.tree(commit), known.parents if known else (), ((),), commit)

    @cached_property
    def boundary(self) -> list[str]:
        """The latest commits outside the range that it builds on."""
        outer = {p: None for commit in self.commits.values() for p in commit.parents if p not in self.commits}
        if not self.commits:
            return [self.span.tip]
        return independent(self.repo, outer)

    @cached_property
    def exempt(self) -> set[str]:
        """The commits before the one that first added `git:`."""
        if self.config or (self.strict and len(self.commits) == 1):  # post-commit must not search history.
            return set()
        if any(policy_at(self.repo, base).config.adopted for base in self.base):  # No branch adopts anew.
            return set()
        tip, head = self.span.tip, self.repo.resolve("HEAD")
        first = adoption(self.repo, tip)
        if not first and not self.strict and head and head != tip:  # An audit of a release from before it.
            first = adoption(self.repo, head)
        if not first or (self.strict and first not in self.commits):
            return set()
        return set(listed(self.repo, first, "--not", *self.span.outside)) - {first}

    def net(self) -> Change:
        """All that the range changes, as one change. What came before adoption is not held to the rules."""
        start = self.boundary
        if self.exempt:
            rest = [commit for commit in self.commits.values() if commit.id not in self.exempt]
            outer = {
                p: None for commit in rest for p in commit.parents if p in self.exempt or p not in self.commits
            }
            start = independent(self.repo, outer)
        return diffs.change(self.repo, self.tip.tree, start, self.tip.commit)

    def changes(self) -> Iterator[Change]:
        return diffs.walk(self.repo, [c for c in self.commits.values() if c.id not in self.repo.shallow])

    def read(self, watch: Watch) -> None:
        diffs.prefetch(self.repo, self._blobs())
        found = self._worth_reading(watch)
        while batch := list(islice(found, AT_ONCE)):
            entries = (entry for change, _ in batch for entry in change.diffs[0])
            trackers = [e.new for e in entries if e.new and self.final.formats.of(e.path)]
            self.repo.read_ahead([*trackers, *(change.tree for change, _ in batch)])
            for change, config in batch:
                self._read(change, config)
        watch(1, 1, "")
        if self.after:
            self._read(self.after, self.config)
            self._touch(self.after)
        for claim, demands in self.claims.items():
            items = self.items_at_tip(claim)
            if items and demands[0].check != BEFORE_ADOPTION and not any(item.done for item in items):
                self.claims[claim] = [skip(claim, demands[0].change, WITHDRAWN, demands[0].terms.project)]

    def _worth_reading(self, watch: Watch) -> Iterator[tuple[Change, Config | None]]:
        """The commits that touch a tracker or the config. Of the others it keeps what a range needs."""
        settled: dict[str, Policy] = {}  # For each commit, the policy where its config last changed.
        earliest = [policy_at(self.repo, commit, self.config).formats for commit in self.base]
        for done, change in enumerate(self.changes()):
            commit, paths = change.commit or "", [entry.path for entries in change.diffs for entry in entries]
            known = settled.get(change.parents[0]) if change.parents and not _edits_config(paths) else None
            settled[commit] = known or policy_at(self.repo, commit, self.config)
            if not known or (earliest and any(any(map(each.of, paths)) for each in earliest)):
                yield change, self.config
            elif any(map(known.formats.of, paths)):
                # Where every side has this one config, nothing need look it up again.
                yield change, self.config if self.strict or known.problems else known.config
            if trailers := self.commits[commit].trailers:
                self.others += trailer_demands(
                    Policies(self.repo, change, (), self.config), trailers.split("\n")
                )
            if self.strict:
                self._touch(change)
            if done % 64 == 0:
                watch(done, len(self.commits), "Reading history")

    def _touch(self, change: Change) -> None:
        for path in change.entries:
            self.touched.setdefault(path, []).append(change.commit)

    def _blobs(self) -> Iterator[str]:
        """What the walk will read. Only a partial clone asks."""
        formats = self.final.formats
        for change in self.changes():
            wanted = (e for entries in change.diffs for e in entries if formats.of(e.path) or e.path == CONFIG)
            yield from (oid for entry in wanted for oid in (entry.old, entry.new))
        for tree in map(self.repo.tree, self.boundary):
            yield self.repo.lookup(tree, CONFIG) or ""
            yield from (
                oid for path, oid in self.repo.files(tree, formats.reach).items() if path.endswith(".yaml")
            )

    def _read(self, change: Change, config: Config | None) -> None:
        policies = Policies(self.repo, change, self.base, config)
        claims = Claims(policies)
        self.stories.follow(change, claims.found)
        if claims.found.claims and not policies.new.config.adopted and change.commit in self.exempt:
            found = {claim: [skip(claim, change, BEFORE_ADOPTION)] for claim in claims.found.claims}
        else:
            found = claims.all()
            self.others += claims.started() if self.strict else []
        found = found if self.span.judges(change.commit) else {}
        self.claims |= found
        self._dropped += claims.dropped() if self.span.judges(change.commit) else ()
        if not self.strict and _edits_config(change.entries) and self.span.judges(change.commit):
            self.edited[change.commit or ""] = [edit for old in policies.olds for edit in policies.edits(old)]
        self.story_of |= {claim: self.stories.of(claim.item) for claim in found}
        self.unreadable.update(found if policies.new.problems else ())
        for problem in (*claims.found.problems, *policies.new.problems):
            found_problem = replace(problem, commit=change.commit, blocks=self._still_broken(problem.file))
            self.problems.setdefault((problem.file, problem.line, problem.cause), found_problem)

    def _still_broken(self, path: str) -> bool:
        if self.final.formats.is_new(path):  # No gate reads it, and it may be anyone's file.
            return False
        try:
            self._items(path)
        except MalformedError:
            return True
        return any(problem.file == path for problem in self.final.problems)

    def _items(self, path: str) -> dict[Name, Item]:
        if path not in self._at_tip:
            items = read_at(self.repo, self.final.formats, self.tip.tree, path)
            self._at_tip[path] = {name_of(item): item for item in items}
        return self._at_tip[path]

    def never_reopened(self, claim: Claim) -> bool:
        story = self.story_of.get(claim)
        return story is not None and story.written is not None and not story.reopened

    def dropped(self) -> Iterator[Dropped]:
        """Without those that a later commit brought back."""
        for gone in self._dropped:
            if all(is_set_aside(item) for item in self._at_tip_of(self.stories.of(gone.item))):
                yield gone

    def items_at_tip(self, claim: Claim) -> list[Item]:
        """The claim's item at the end of the range, under any name that it has had."""
        return self._at_tip_of(self.story_of[claim])

    def _at_tip_of(self, story: Story) -> list[Item]:
        found = []
        for name in story.names:
            with suppress(MalformedError):
                found += [item] if (item := self._items(name[0]).get(name)) else []
        return found


def _edits_config(paths: Iterable[str]) -> bool:
    return any(path.endswith(CONFIG) for path in paths)


def skip(claim: Claim, change: Change, check: Check, project: str = "") -> Demand:
    return Demand(claim, Need(check.run, check), change, Terms((), project=project))


def adoption(repo: Repo, tip: str) -> str:
    """The commit that first added `git:` to the config."""
    for commit in commits(repo, [tip], [CONFIG]):
        with suppress(MalformedError):
            if (oid := repo.lookup(commit.tree, CONFIG)) and load_config(repo, CONFIG, oid).adopted:
                return commit.id
    return ""
