"""Whether a changed file is worth parsing. A glance may spare the parser, and never gives a reason itself."""

import re
from collections.abc import Collection

SMALL = 60  # Lines. A file this short is parsed if it gains anything that could be a function.

ADMISSIONS = (
    "TODO",
    "todo!",
    "FIXME",
    "NotImplemented",
    "ot implemented",
    "ot yet implemented",
    "nimplemented",
)
SKIPS = (
    ".skip", ".Skip", "Skip =", "Skip=", "XCTSkip", "SkipTest", "@skip", "skip:", ":skip", "\nskip",
    "\npending", "[ignore", "Ignore]", "Ignore(", "@Ignore", "@Disabled", ".disabled(", "enabled = false",
    "assume", "xfail", "expectedFailure", "Inconclusive", ".todo", ".fixme", ".failing", ".fails", "\nxit",
    "\nxtest", "\nxdescribe", "\nxcontext",
)  # fmt: skip
BRANCH = re.compile(
    r"(?:\} ?)?(?:if|else|elif|for|while|switch|case|try|catch|except|guard|with|match)\b"
).match
IDLE = re.compile(
    r"(?:\}[);,]*|end|pass|\.\.\.|[\w:!]+(?:\(\(?\)?\)|\[\])?|return\b[^(]{,30}(?:\([^(]{,8}\)+)?);?$"
    r"|raise|throw|panic|print|console\.|log|fatalError|_ = |let _|del |void |await Task|$|=> .{,5};|\[\]"
    r"|\{ ?\}"
).match
DOCSTRING = re.compile(r'(?s)""".*?"""')
TESTS = ("def test", "async def test", "func Test", "func test", "it(", "it.", "it ", "test(", "test ", "@Test")
TESTS_TOO = ("#[test", "#[tokio::test", "[Fact", "[Theory", "[Test", "test.")
ASSERTS = re.compile(
    r"(?:ssert|xpect|require\.|hould|t\.(?:Error|Fatal))(?![\w.]*!?[ (]+(?:t, )?(?:[Tt]rue|1)\b|\.Pass)"
)


def may_skip(added: Collection[str]) -> bool:
    text = "\n" + "\n".join(added)
    return any(mark in text for mark in SKIPS)


def may_hold_stub(text: str, added: Collection[str]) -> bool:
    joined = "\n".join(added)
    if "(" not in joined and "def " not in joined and " do" not in joined:
        return False
    if text.count("\n") < SMALL or any(word in joined for word in ADMISSIONS) or may_skip(added):
        return True
    lines = [
        line
        for line in map(str.strip, DOCSTRING.sub("", text).split("\n"))
        if line and line != "{" and not line.startswith(("//", "# ", "/*", "*"))
    ]
    new = [n for n, line in enumerate(lines) if line in added]
    opening = [n for n in new if _opens(lines[n])]
    idle = sum(1 for n in opening if lines[n].endswith(("}", "});")) or IDLE("".join(lines[n + 1 : n + 2])))
    tests = sum(1 for n in new if lines[n].startswith(TESTS + TESTS_TOO))
    return 4 * idle > len(opening) or len(ASSERTS.findall("\n".join(lines[n] for n in new))) < (
        tests + 1
    ) * 0.6 * bool(tests)


def _opens(line: str) -> bool:
    if line.endswith(("{", ":", "{}", "{});", "; }", " do")):
        return (")" in line or line.endswith("do")) and not BRANCH(line)
    return line.startswith(("def ", "public ", "private ", "internal ")) and not line.endswith((";", ","))
