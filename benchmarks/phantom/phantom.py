#!/usr/bin/env python3
"""A benchmark for false dones: real ticks, replayed with and without their work.

    phantom.py 'DIR/{owner}/{name}' [CASES.json ...] [--every N] [--list] [--keep DIR]

The first argument says where a clone of each case file's `repo` is. Those clones are only read, and no code
of theirs runs. A case replays the first-parent commits of `base..tick`, with their messages, dates and
`planning` folders:

    real  every claim in the repository's history, as it is; nearly all are true
    T     a sample of those, each audited as a range of its own
    W     a real claim that is false (`why`; model-labelled from the diff)
    P1    no work: everything outside the planning folders stays as in `base`
    P2    the files in `withhold` stay as in `base`; the siblings' work is there
    P3    the files in `stub` arrive empty, with their functions hollow, or with their tests skipped
    P4    the tick rides on the previous commit's work (`decoy`), and its own commit's work is withheld
    P5    the function that the item names is gone; its file, callers and siblings are there

Each case is one `edikt-git audit BASE..HEAD --json`, read for `claims[].trace.verdict`.
"""

import argparse
import functools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HEADERS = {
    "py": r"(?:async )?def (\w+)",
    "go": r"func (?:\(.*?\) )?(\w+)",
    "rs": r"(?:pub\S* )?(?:const |async )?fn (\w+)",
    "swift": r"(?:[@\w]+ )*func (\w+)",
    "cs": r"(?:public|private|protected|internal) [^=;(]*?(\w+)\(",
    "ts": r"(?:(?:export|default|public|private|protected|static|async|function) )*"
    r"(?!(?:if|for|while|switch|catch|describe)\b)(\w+)(?:<.*>)?\(",
}
LOUD = {
    "py": "raise NotImplementedError", "go": 'panic("not implemented")', "rs": "todo!()",
    "swift": "// TODO: implement", "cs": "throw new NotImplementedException();",
    "ts": 'throw new Error("Not implemented");',
}  # fmt: skip
QUIET = {
    "py": "return None",
    "go": "return",
    "rs": "Default::default()",
    "swift": "return",
    "cs": "return;",
    "ts": "return;",
}
SKIPS = {
    "py": (r"^(\s*)((?:async )?def )", r"\1@pytest.mark.skip\n\1\2"),
    "go": (r"(testing\.T\) \{)$", r"\1\n\tt.Skip()"),
    "rs": (r"^(\s*)((?:async )?fn )", r"\1#[ignore]\n\1\2"),
    "swift": (r"(\{)$", r"\1\n        try XCTSkipIf(true)"),
    "cs": (r"^(\s*)(public )", r'\1[Fact(Skip = "later")]\n\1\2'),
    "ts": (r"\b(it|test)\(", r"\1.skip("),
}


def git(repo, *args, input=None):
    return subprocess.run(["git", "-C", repo, *args], input=input, stdout=subprocess.PIPE, check=True).stdout


@functools.cache
def entry(repo, commit, path):
    """(mode, object id) of a file or folder, or None."""
    fields = git(repo, "--literal-pathspecs", "ls-tree", "-z", commit, "--", path).split(None, 3)
    return (fields[0].decode(), fields[2].decode()) if fields else None


@functools.cache
def commit(repo, oid):
    """(tree id, the fast-import lines that copy its people and message)."""
    head, _, message = git(repo, "cat-file", "commit", oid).partition(b"\n\n")
    people = b"".join(
        line + b"\n" for line in head.split(b"\n") if line.startswith((b"author ", b"committer "))
    )
    return head.split()[1].decode(), people + data(message)


def data(content):
    return b"data %d\n%s\n" % (len(content), content)


def language(path):
    return re.sub(r"^(tsx|js|jsx|mjs)$", "ts", path.rpartition(".")[2])


def function(lines, start, lang):
    """(name, first line of the body, line after the body) of a function that starts at `start`, or None."""
    header = re.match(rf"(\s*){HEADERS[lang]}", lines[start])
    ends = (
        n
        for n in range(start, min(start + 25, len(lines)))
        if lines[n].rstrip().endswith(tuple(":" if lang == "py" else "{;}"))
    )
    if not header or (opening := next(ends, None)) is None or lines[opening].rstrip()[-1] in ";}":
        return None
    first = opening + 1
    if lang == "py" and (doc := re.match(r'\s*r?""".*?"""', "\n".join(lines[first:]), re.S)):
        first += doc[0].count("\n") + 1  # A stub keeps its docstring.
    outer = rf"\s{{0,{len(header[1])}}}\S" if lang == "py" else re.escape(header[1]) + r"\}"
    end = next((n for n in range(first, len(lines)) if re.match(outer, lines[n])), len(lines))
    return header[2], first, end


def stubbed(content, path, style, starts):
    if style == "empty":
        return b""
    lines, lang = content.decode("latin-1").split("\n"), language(path)
    for start in sorted((line - 1 for line in starts), reverse=True):
        if style == "skip":
            lines[start] = re.sub(*SKIPS[lang], lines[start], count=1)
        elif style == "cut":
            del lines[start : function(lines, start, lang)[2] + (lang != "py")]
        else:
            _, first, end = function(lines, start, lang)
            indent = re.match(r"\s*", lines[start])[0] + "    "
            lines[first:end] = [indent + (LOUD if style == "loud" else QUIET)[lang]]
    return "\n".join(lines).encode("latin-1")


def replay(repo, planning, case, ref):
    """The fast-import stream of one case."""
    base, tick = case["base"], case["tick"]
    start = tick if case["class"] in ("T", "W") else base
    yield f"reset {ref}\nfrom {start}\n\n".encode()
    for oid in git(repo, "rev-list", "--first-parent", "--reverse", f"{start}..{tick}").decode().split():
        if case["class"] in ("P1", "P4"):
            whole, source, paths = case.get("decoy", base) if oid == tick else base, oid, planning
        else:
            whole, source, paths = oid, base, case.get("withhold") or case["stub"]
        yield (
            f"commit {ref}\n".encode()
            + commit(repo, oid)[1]
            + f'M 040000 {commit(repo, whole)[0]} ""\n'.encode()
        )
        for path in paths:
            found = entry(repo, source, path)
            yield (f"M {found[0]} {found[1]} {path}\n" if found else f"D {path}\n").encode()
        for path, starts in case.get("stub", {}).items() if oid == tick else ():
            mode, blob = entry(repo, tick, path)
            content = stubbed(git(repo, "cat-file", "blob", blob), path, case["style"], starts)
            yield f"M {mode} inline {path}\n".encode() + data(content)


def build(repo, suite):
    """Sets each case's `head`. Where the file already has one, the same commit must come out."""
    refs = {f"refs/phantom/{n}": case for n, case in enumerate(suite["cases"])}
    stream = b"".join(part for ref, case in refs.items() for part in replay(repo, suite["planning"], case, ref))
    git(repo, "fast-import", "--quiet", "--force", input=stream)
    for (ref, case), head in zip(refs.items(), git(repo, "rev-parse", *refs).decode().split(), strict=True):
        if case.setdefault("head", head) != head:
            sys.exit(f"{ref}: built {head}, expected {case['head']}")


def audit(repo, span):
    run = subprocess.run(["edikt-git", "audit", span, "--json"], cwd=repo, capture_output=True)
    try:
        return json.loads(run.stdout)["claims"]
    except (ValueError, KeyError):
        sys.exit(f"no claims for {span} in {repo}: {run.stderr.decode(errors='replace')}")


def verdict(claim):
    return (claim.get("trace") or {}).get("verdict", "no trace")


def score(source, file, scratch, every=1, listing=False):
    """For each class, how often each verdict came."""
    suite = json.loads(Path(file).read_text(encoding="utf-8"))
    owner, name = suite["repo"].split("/")
    repo = os.path.join(scratch, name)
    if not os.path.exists(repo):
        git(".", "clone", "-q", "--shared", "--no-checkout", source.format(owner=owner, name=name), repo)
    cases = suite["cases"] = [
        case for n, case in enumerate(suite["cases"]) if n % every == 0 or case["class"] == "W"
    ]
    build(repo, suite)
    spans = [f"{case['base']}..{case['head']}" if case["base"] else case["head"] for case in cases]
    asked = list(dict.fromkeys([suite["at"], *spans]))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        claims = dict(zip(asked, pool.map(functools.partial(audit, repo), asked), strict=True))
    counts = defaultdict(Counter, real=Counter(map(verdict, claims[suite["at"]])))
    for case, span in zip(cases, spans, strict=True):
        mine = [
            c
            for c in claims[span]
            if (c["commit"], c["file"], c["id"]) == (case["head"], case["file"], case["id"])
        ]
        got = verdict(mine[0]) if mine else "no claim"
        counts[case["class"]][got] += 1
        if listing and (got in ("missing", "doubtful")) == (case["class"] == "T"):
            print(name, case["class"], got, span, f"{case['file']}#{case['id']}")
    return counts


def pooled(tables):
    total = defaultdict(Counter)
    for counts in tables:
        for group, seen in counts.items():
            total[group] += seen
    return total


def rate(seen, *verdicts):
    return 100 * sum(seen[v] for v in verdicts) / max(seen.total(), 1)


def show(title, counts):
    print(f"\n{title:16}  cases  missing  or doubtful   found")
    for group, seen in counts.items():
        rates = rate(seen, "missing"), rate(seen, "missing", "doubtful"), rate(seen, "found")
        print(
            f"  {group:14}{seen.total():7}" + "{:8.1f}%{:12.1f}%{:7.1f}%".format(*rates), seen["no claim"] * "?"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("cases", nargs="*", default=sorted(Path(__file__).parent.glob("*.json")))
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth case")
    parser.add_argument("--list", action="store_true", help="print each case that came out wrong")
    parser.add_argument("--keep", metavar="DIR", help="leave the replayed repositories there")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tables = {
            Path(f).stem: score(args.source, f, args.keep or scratch, args.every, args.list) for f in args.cases
        }
    for name, counts in tables.items():
        show(name, counts)
    show("all", pooled(tables.values()))


if __name__ == "__main__":
    main()
