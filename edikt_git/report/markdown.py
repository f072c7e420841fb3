"""A report as Markdown for a pull request: the problems first, and the rest folded."""

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from edikt_git.phrases import some
from edikt_git.report import outline
from edikt_git.report.outline import STATES, Group
from edikt_git.report.terminal import Json, plain

# Bytes. GitHub takes 65,536 characters in a comment, and 1 MiB in a job's summary.
COMMENT, SUMMARY = 64_000, 1_000_000
CELL = 300  # Characters of one piece of users' text.
SHOWN = 8  # Of claims that share their reasons.

Block = tuple[int, str]  # How many things it tells of, and its text.


def _literal(text: str) -> str:
    """So that Markdown shows it as typed, and no host links it or notifies a name in it."""
    text = re.sub(r"([\\`*_\[\]|~$])", r"\\\1", plain(text, CELL).strip().replace("&", "&amp;"))
    text = re.sub(r"(@|#|:(?=//)|(?<=www))", "\\1&#8203;", text.replace("<", "&lt;").replace(">", "&gt;"))
    return re.sub(
        r"^(\d*)([-+]|[.)](?= |$))", r"\1\\\2", text
    )  # At the start of an item, it would begin a list.


def render(report: Json) -> str:
    everything, forge = outline.wants_all(report), report.get("report", {}).get("forge")
    text = (
        "## Claims\n\n" + " ".join(map(_literal, [*outline.summary(report), *outline.coverage(report)])) + "\n"
    )
    room = (SUMMARY if everything else COMMENT) - len(text.encode())
    sections = [("Rules and files", "", _listed(outline.broken(report)))]
    sections += [
        (STATES[name].heading, "", list(_groups(groups, forge, everything)))
        for name, groups in outline.concerns(report).items()
    ]
    exceptions = [
        (1, f"- {_literal(outline.exception(entry))} ({_commit(entry, forge)})\n")
        for entry in report.get("exceptions", ())
    ]
    sections += [
        ("Exceptions", "", exceptions),
        ("Dropped while open", "", [_dropped(group, forge) for group in outline.dropped(report)]),
        ("Remarks", "", _listed(outline.remarks(report))),
        ("Features", _head("", "Feature", "Claims"), list(_features(report))),
        ("Claims", _head("", "Item", "Title", "Commit", "Author", "Evidence"), list(_claims(report, forge))),
    ]
    sections = [section for section in sections if section[2]]
    sizes = [sum(len(block.encode()) for _, block in blocks) for _, _, blocks in sections]
    for n, (heading, head, blocks) in enumerate(sections):
        # A long section leaves the later ones what they need, or half.
        section = _section(heading, head, blocks, max(room - sum(sizes[n + 1 :]), room // 2))
        text, room = text + section, room - len(section.encode())
    return text


def _section(heading: str, head: str, blocks: list[Block], room: int) -> str:
    """One with a table's head is folded."""
    total = left = sum(number for number, _ in blocks)
    shown = []
    for number, block in blocks:
        if (room := room - len(block.encode())) < 0:
            break
        shown.append(block)
        left -= number
    body = "".join(shown) + f"\n{left} more do not fit here. `edikt-git audit --format html` has all.\n" * bool(
        left
    )
    if head:
        return f"\n<details><summary>{heading} ({total})</summary>\n\n{head}{body}\n</details>\n"
    return f"\n### {heading} ({total})\n\n{body}"


def _listed(lines: Iterable[str]) -> list[Block]:
    return [(1, f"- {_literal(line)}\n") for line in lines]


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def _head(*names: str) -> str:
    return _row(names) + _row(["---"] * len(names))


def _commit(entry: Json, forge: str | None) -> str:
    if not (commit := entry["commit"]):
        return "staged"
    return f"[{commit[:10]}]({quote(forge + commit, safe=':/%')})" if forge else commit[:10]


def _groups(groups: list[Group], forge: str | None, everything: bool) -> Iterator[Block]:
    last = ""
    for group in groups:
        heading = f"- **{_literal(group.place)}** ({_commit(group.claims[0], forge)})"
        shown = group.claims[: None if everything else SHOWN]
        lines = [heading] * (heading != last) + [f"  - {_literal(outline.named(claim))}" for claim in shown]
        lines += [f"  - and {len(group.claims) - len(shown)} more"] * (shown != group.claims)
        lines += [f"    - {'each: ' * (len(shown) > 1)}{_literal(reason)}" for reason in group.reasons]
        last = heading
        yield len(group.claims), "\n".join(lines) + "\n"


def _dropped(group: Group, forge: str | None) -> Block:
    items = some(plain(outline.named(item), 70) for item in group.claims)
    said = f"**{_literal(group.place)}**, {_literal(group.reasons[0])} ({_commit(group.claims[0], forge)})"
    return len(group.claims), f"- {said}: {_literal(items)}\n"


def _features(report: Json) -> Iterator[Block]:
    for name, claims in outline.features(report).items():
        yield 1, _row([STATES[outline.worst(claims)].mark, _literal(name), outline.tally(claims)])


def _claims(report: Json, forge: str | None) -> Iterator[Block]:
    for claim in reversed(report["claims"]):
        how = outline.standing(claim) + (f", {claim['assurance']}" if claim["assurance"] else "")
        name, title = _literal(f"{claim['file']}#{claim['id']}"), _literal(claim["title"])
        author, evidence = _literal(claim["author"] or ""), _literal(outline.evidence(claim))
        mark = STATES[outline.state(claim)].mark
        yield 1, _row([f"{mark} {how}", name, title, _commit(claim, forge), author, evidence])
