"""An audit for the terminal. Without --all, it stays a few screens long whatever the history."""

from collections.abc import Iterable, Iterator
from math import inf

from edikt_git.phrases import count
from edikt_git.report import outline
from edikt_git.report.outline import STATES, Group
from edikt_git.report.terminal import Json, plain

# In lines: all of it, the claims that need a person, and the least that any list gets.
LINES, CONCERNS, LEAST = 360, 220, 20
SHOWN = 4  # Of claims that share their reasons, and of one claim's reasons.
WIDTH = 44  # Of the column of features.

Block = tuple[int, list[str]]  # How many things it tells of, and its lines.


def terminal(report: Json) -> list[str]:
    everything, lines = outline.wants_all(report), [*outline.summary(report), *outline.coverage(report)]

    def add(heading: str, blocks: Iterable[Block], room: float = 0) -> None:
        lines.extend(_section(heading, list(blocks), inf if everything else max(room, LEAST)))

    add("Rules and files", ((1, [f"  ✗ {line}"]) for line in outline.broken(report)))
    concerns = outline.concerns(report)
    for later, (name, groups) in zip(range(len(concerns), 0, -1), concerns.items(), strict=True):
        room = CONCERNS - len(lines) - 2 * LEAST * (later - 1)
        add(STATES[name].heading, _groups(groups, STATES[name].mark, everything), room)
    # A person signs for these, so none is left out.
    add("Exceptions", ((1, [f"  ! {_at(e)}{outline.exception(e)}"]) for e in report.get("exceptions", ())), inf)
    add("Dropped while open", (_dropped(group, everything) for group in outline.dropped(report)))
    add("Features", _features(report, everything), LINES - len(lines))
    add("Remarks", ((1, [f"  {line}"]) for line in outline.remarks(report)))
    return [*lines, "", *advice] if (advice := list(_advice(report, everything))) else lines


def _section(heading: str, blocks: list[Block], room: float) -> list[str]:
    total = left = sum(number for number, _ in blocks)
    lines: list[str] = []
    for number, block in blocks:
        if lines and len(lines) + len(block) > room:
            break
        lines += block
        left -= number
    return ["", f"{heading} ({total})", *lines, *[f"  and {left} more"] * bool(left)] if blocks else []


def _at(entry: Json) -> str:
    return f"{entry['commit'][:10]} " if entry["commit"] else ""


def _named(item: Json, limit: int = 100) -> str:
    return plain(outline.named(item), limit)


def _groups(groups: list[Group], mark: str, everything: bool) -> Iterator[Block]:
    last = ""
    for group in groups:
        heading = f"  {group.place}  [{outline.byline(group.claims[0])}]"
        most = None if everything else SHOWN
        shown, reasons = group.claims[:most], group.reasons[:most]
        lines = [heading] * (heading != last) + [f"    {mark} {_named(claim)}" for claim in shown]
        lines += [f"      and {len(group.claims) - len(shown)} more"] * (shown != group.claims)
        lines += [f"        {'each: ' * (len(shown) > 1)}{reason}" for reason in reasons]
        lines += [f"        and {count(len(group.reasons) - len(reasons), 'more reason')}"] * (
            reasons != group.reasons
        )
        last = heading
        yield len(group.claims), lines


def _dropped(group: Group, everything: bool) -> Block:
    items = group.claims
    heading = f"  - {_at(items[0])}{group.place}: {count(len(items), 'item')}, {group.reasons[0]}"
    return len(items), [heading, *(f"      {_named(item)}" for item in items if everything or len(items) <= 2)]


def _features(report: Json, everything: bool) -> Iterator[Block]:
    features = outline.features(report)
    width = min(max(map(len, features), default=0), WIDTH)
    for name, claims in features.items():
        lines = [f"  {STATES[outline.worst(claims)].mark} {name:{width}}  {outline.tally(claims)}"]
        for claim in claims if everything else ():
            mark, assurance = STATES[outline.state(claim)].mark, claim["assurance"]
            lines.append(
                f"      {mark} {outline.standing(claim):10}  {_named(claim, 70)}  [{outline.byline(claim)}]"
            )
            known = f"{outline.evidence(claim)} ({assurance})" if assurance else outline.evidence(claim)
            lines.append(f"          {claim['file']}:{claim['line']}: {known}")
        yield 1, lines


def _advice(report: Json, everything: bool) -> Iterator[str]:
    checks = [check for claim in report["claims"] if claim["blocks"] for check in claim["checks"]]
    if any(check["kind"] == "verify" for check in checks):
        yield "`edikt-git sync` fetches the evidence of others, and `--rerun` runs the checks here."
    if any(check["type"] == "none" for check in checks):
        yield "To try a check on claims that had none, require it in a config and add `--config FILE --rerun`."
    if any(check["status"] == "regressed" and not check["broke_at"] for check in checks):
        yield "`--bisect` finds the commit that broke a regressed claim."
    if report["claims"] and not everything:
        yield "`--all` lists every claim, and `--format html > report.html` makes a page with filters."
