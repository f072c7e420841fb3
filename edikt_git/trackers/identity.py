"""Which item is which, across moves, renumbering and rewording."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from edikt_git.model import Item
from edikt_git.trackers.words import plain, slug

COMMON = 16  # A title or word that more items share identifies none of them; this keeps matching linear.
FILLER = re.compile(
    r"\b(?:an?|and|are|as|at|be|by|for|from|in|into|is|it|of|on|or|that|the|this|to|when|will|with"
    r"|add|build|create|implement|make|new|support|task|update|use|write)\b"
)
ENDING = re.compile(r"(?<=\w{3})(?:ations?|ions?|ing|ers?|ed|es|e)\b|(?<=\w\w)s\b")
UNSPACED = r"[\u3040-\u30ff\u4e00-\u9fff]{2,}"  # Chinese and Japanese: two characters stand for a word.
PREFIX = re.compile(r"^(?:.*:)?+\D*+(?=\d)")


class Node:
    """An item and, once found, its counterpart on the other side."""

    def __init__(self, item: Item) -> None:
        self.item, self.scope, self.title = item, item.scope, plain(item.title)
        self.other: Node | None = None

    @cached_property
    def id(self) -> str:
        """Empty where the reader made it up from the title."""
        return "" if self.item.id.startswith(slug(self.item.title)) and self.title else self.item.id

    @cached_property
    def number(self) -> str:
        """What `task-7` and `BACK-7` have in common."""
        return PREFIX.sub("", self.id) if self.item.kind == "task" else self.id

    @cached_property
    def words(self) -> frozenset[str]:
        return stems(self.title)


def match(before: Sequence[Item], after: Sequence[Item]) -> list[tuple[Item | None, Item]]:
    """Each item of `after`, with what it was."""
    if not before or not after:
        return [(None, item) for item in after]
    if (titles := _titles(before)) == _titles(after) and len(set(titles)) == len(titles):  # Only ticks, mostly.
        return list(zip(before, after, strict=True))
    old, new = list(map(Node, before)), list(map(Node, after))
    _same_titles(old, new, lambda n: (n.item.file, n.scope))
    if _free(old) and _free(new):
        _same_titles(_free(old), _free(new), lambda n: n.scope)
        _reworded(_free(old), _free(new))
    if _free(old) and _free(new):
        _other_features(old, new)
    return [(node.other.item if node.other else None, node.item) for node in new]


def _titles(items: Sequence[Item]) -> list[Hashable]:
    return [(item.file, item.scope, item.kind, plain(item.title) or (item.id,)) for item in items]


def _free(nodes: Iterable[Node]) -> list[Node]:
    return [node for node in nodes if not node.other]


def _groups(nodes: Iterable[Node], key: Callable[[Node], Hashable]) -> dict[Hashable, list[Node]]:
    groups = defaultdict(list)
    for node in nodes:
        groups[key(node)].append(node)
    return groups


def _pair(old: list[Node], new: list[Node], key: Callable[[Node], Hashable]) -> None:
    waiting = _groups(reversed(_free(old)), key)
    for node in _free(new):
        if found := waiting.get(key(node)):
            node.other = found.pop()
            node.other.other = node


def _same_titles(old: list[Node], new: list[Node], place: Callable[[Node], Hashable]) -> None:
    def key(node: Node) -> Hashable:
        return place(node), node.item.kind, node.title or (node.item.id,)

    waiting = _groups(old, key)
    for name, namesakes in _groups(new, key).items():
        earlier = waiting.get(name, [])
        if len(earlier) == len(namesakes) == 1:
            earlier[0].other, namesakes[0].other = namesakes[0], earlier[0]
        elif earlier:
            _namesakes(earlier, namesakes)


def _namesakes(old: list[Node], new: list[Node]) -> None:
    """Items with one title go by their text, then by id if none was renumbered, then by their ticks."""
    keys: list[Callable[[Node], Hashable]] = [lambda n: (n.id, n.item.done), lambda n: n.item.done]
    if sorted(n.id for n in old) == sorted(n.id for n in new):
        keys = [lambda n: (n.id, n.item.done), lambda n: n.id]
    texts = _groups(old, lambda n: n.item.text)
    for text, alike in _groups(new, lambda n: n.item.text).items():
        for key in [*keys, lambda n: n.id, lambda n: None]:
            _pair(texts.get(text, []), alike, key)
    for key in [*keys, lambda n: n.id, lambda n: None]:
        _pair(old, new, key)


def stems(words: str) -> frozenset[str]:
    if not words.isascii():
        words = re.sub(UNSPACED, _pairs, words)
    return frozenset(ENDING.sub("", FILLER.sub("", words)).split())


def _pairs(run: re.Match[str]) -> str:
    return "".join(f" {one}{other} " for one, other in pairwise(run[0]))


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def _reworded(old: list[Node], new: list[Node]) -> None:
    """Pair the likest titles within each feature. Keeping the id lowers the bar."""
    scopes = {node.scope for node in old} & {node.scope for node in new}
    old, new = ([node for node in side if node.scope in scopes] for side in (old, new))
    index = defaultdict(list)
    for n, node in enumerate(old):
        for clue in _clues(node):
            index[node.scope, node.item.kind, clue].append(n)
    scored = []
    for m, node in enumerate(new):
        lists = (index.get((node.scope, node.item.kind, clue), ()) for clue in _clues(node))
        for n in {n for found in lists if len(found) <= COMMON for n in found}:
            if score := _likeness(old[n], node):
                scored.append((-score, old[n].item.file != node.item.file, m, n))
    for *_, m, n in sorted(scored):
        if not old[n].other and not new[m].other:
            old[n].other, new[m].other = new[m], old[n]


def _clues(node: Node) -> list[Hashable]:
    return [*sorted(node.words)[:40], ("id", node.id), ("number", node.number), ("text", node.item.text)]


def _likeness(old: Node, new: Node) -> float:
    """Zero for different work."""
    overlap, shared = _overlap(old.words, new.words), len(old.words & new.words)
    fewest = min(len(old.words), len(new.words))
    if old.id and old.number == new.number:
        untitled = not old.title or not new.title or old.item.kind in ("document", "superseded")
        kept = 3 * shared >= fewest and shared >= max(1, min(2, fewest))
        return overlap + 0.3 if untitled or kept or _same_text(old, new) or _respelled(old, new) else 0
    if overlap >= 0.6 or (shared >= 3 and shared == fewest and overlap >= 0.3):
        return overlap
    if not old.id and not new.id and ((shared >= 2 and overlap >= 0.5) or _respelled(old, new)):
        return overlap + 0.01
    return 0.5 if old.item.text == new.item.text and _same_text(old, new) else 0


def _same_text(old: Node, new: Node) -> bool:
    """A few words, such as "Typecheck passes", are boilerplate and prove nothing."""
    words = stems(plain(old.item.text))
    return len(words) >= 8 and _overlap(words, stems(plain(new.item.text))) >= 0.7


def _respelled(old: Node, new: Node) -> bool:
    """Whether the titles differ by about one slip of the keyboard."""
    one, other = old.title.replace(" ", ""), new.title.replace(" ", "")
    if min(len(one), len(other)) < 8 or abs(len(one) - len(other)) > 1:
        return False
    head = _shared_start(one, other)
    tail = _shared_start(one[head:][::-1], other[head:][::-1])
    changed = one[head : len(one) - tail] + other[head : len(other) - tail]
    return len(changed) <= 4 and not any(map(str.isdigit, changed))


def _shared_start(one: str, other: str) -> int:
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _other_features(old: list[Node], new: list[Node]) -> None:
    """Follow renamed features, and items that moved out of a feature that lives on."""
    living = {node.scope for node in new}
    gone = _groups((node for node in old if node.scope not in living), lambda n: n.scope)
    arrivals = _groups(_free(new), lambda n: n.scope)
    joined: set[Node] = set()
    for earlier, later in _renamed(list(gone.values()), list(arrivals.values())):
        # A feature may be split in several, or several merged, so either side can take the other's name.
        leader, follower = (earlier, later) if earlier[0] in joined else (later, earlier)
        if follower[0] not in joined:
            joined |= {leader[0], follower[0]}
            for node in follower:
                node.scope = leader[0].scope
    if joined:
        _same_titles(_free(old), _free(new), lambda n: n.scope)
        _reworded(_free(old), _free(new))
    movers = [node for node in _free(old) if node.item.scope in living and node.title]
    _same_titles(movers, _free(new), lambda n: None)


def _renamed(old: list[list[Node]], new: list[list[Node]]) -> list[tuple[list[Node], list[Node]]]:
    """Features of which one holds most of the other's titles. One shared "Run the tests" is not enough."""
    pairs = []
    old_left, new_left = dict(enumerate(old)), dict(enumerate(new))
    for ticks in (True, False):
        twins: dict[Hashable, deque[int]] = defaultdict(deque)
        for n, nodes in old_left.items():
            twins[_contents(nodes, ticks)].append(n)
        for m, nodes in list(new_left.items()):
            if found := twins.get(_contents(nodes, ticks)):
                pairs.append((old_left.pop(found.popleft()), new_left.pop(m)))
    holders = defaultdict(list)
    for n, nodes in old_left.items():
        for name in set(map(_name, nodes)):
            holders[name].append(n)
    scored = []
    for m, nodes in new_left.items():
        lists = (holders[name] for name in set(map(_name, nodes)))
        for n, shared in Counter(n for found in lists if len(found) <= COMMON for n in found).items():
            # A new name in the same file is usually the next feature, so both must be mostly the same.
            size = max if old[n][0].item.file == nodes[0].item.file else min
            if 2 * shared > size(len(nodes), len(old[n])):
                scored.append((-shared, m, n))
    return pairs + [(old[n], new[m]) for _, m, n in sorted(scored)]


def _name(node: Node) -> tuple[str, str]:
    return node.item.kind, node.title or node.item.id


def _contents(nodes: list[Node], ticks: bool) -> Hashable:
    return tuple(sorted((_name(node), ticks and node.item.done) for node in nodes))
