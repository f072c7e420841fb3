"""What an item's words ask for: files, functions, types and tests, or no change at all."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from edikt_git.trace import sentences
from edikt_git.trace.paths import SOURCE
from edikt_git.trace.sentences import AFTER_OBJECT, ASIDES, CLAUSE_ENDS, DOUBTS, LABEL, REMOVES, words

EXTENSIONS = (sentences.EXTENSIONS | SOURCE | words("axaml xaml props targets sln resx plist mdc ico tmpl")) - {
    "m",
    "r",
}
MAX_TEXT = 8000

BUILDS = words(
    "add added create created implement implemented write wrote define introduce extract export build new"
)
CHANGES = (
    BUILDS
    | sentences.VERBS
    | words("""
    updated fixed enhance improve integrate make use set configure handle support enable apply generate convert
    port emit return show display render include pass store expose
""")
)
# An item that opens with one of these may be done without changing a file.
LOOKS = words("""
    run rerun re-run execute verify verified validate confirm confirmed check ensure review audit inspect read
    investigate research analyze analyse evaluate assess identify determine decide discuss explore measure
    profile benchmark monitor observe compare reproduce search grep locate find understand study examine
    manual manually smoke test try commit push merge tag publish release deploy open submit archive ask notify
    announce wait get obtain request install checkpoint final full all no existing keep leave preserve retain
    reuse maintain lint build rebuild sanity spot-check double-check walk demo capture gather collect consider
""")
CHINESE = {
    "add": "添加|新增|增加|创建|新建|实现|编写|定义", "remove": "删除|移除|去除|清理|重命名|迁移|替换|合并",
    "verify": "验证|运行|确认|检查|确保|审查|评审|手动|执行|调研|评估",
    "see": "参考|参见|例如|如", "optional": "可选",
}  # fmt: skip
HEDGED = re.compile(
    r"(?i)\b(?:if (?:needed|necessary|required|applicable|any|present)|as needed|optional\b(?! \w)|already"
    r"|n/a|not (?:needed|required|applicable)"
    r"|no (?:\w+ )?changes?|unchanged|skipped|deferred|descoped|superseded|won't|wontfix|obsolete|cancell?ed"
    r"|covered (?:by|in)|duplicate of)|~~"
).search
STUBS = re.compile(
    r"(?i)\b(?:stub|skeleton|scaffold|placeholder|no-?op|boilerplate|shell\b|signatures?\b)|骨架|占位"
).search
DECLARES = re.compile(r"(?i)interface|protocol|trait|abstract|接口|\bI[A-Z](?-i:[a-z])").search
FUNCTIONS = words("function functions func fn method methods helper helpers constructor handler hook")
TYPES = words("class struct interface type enum trait protocol component dataclass record model")
LINKS = words("for to in into on of from with by as at via using when that which and or so")
IDENTIFIER = re.compile(
    r"(?:(?:export |const |async |func |def |fn )*)(?:\w+(?:\.|::|#))*([A-Za-z_]\w{2,})(\(.*|<.*>)?"
).fullmatch
CODE_LIKE = re.compile(r"[a-z\d][A-Z]|[A-Za-z\d]_[A-Za-z]|[A-Z]{2}[a-z]{2}").search
TEST_NAME = re.compile(r"[tT]est_?[A-Z]\w+[^_]|test_\w+[^_]").fullmatch
LITERAL = re.compile(r"(?<![\w/.~>}-])(?:--[a-z][a-z\d-]{2,}|(?:/[a-z][\w-]*)+(?![\w/]*\.\w))")
BRANDS = words("""
    github gitlab oauth openapi graphql javascript typescript postgresql mysql sqlite mongodb macos ios
    websocket websockets youtube powershell fastapi nuget devops pypi openai swiftui nodejs vscode readme
""")
COMMON = (
    CHANGES
    | LOOKS
    | DOUBTS
    | LINKS
    | FUNCTIONS
    | TYPES
    | words("""
        about after again also already always another any are back basic because been before being below between
        both but case cases code correct correctly could current currently developer does done each else every
        feature file files first fully has have how implementation includes including its just logic main more
        most need needed needs now off once one only other our out over own part passes passing phase proper
        properly same setup some step still story sure task tasks tests the their them then there these they
        this those through too two under unit until used user users uses very want was way were what where while
        who why within work working works you your typecheck changes comprehensive appropriate necessary
        functionality src the additional relevant
    """)
)
FOREIGN = re.compile(
    r"(?i)\b(?:de|la|el|los|las|le|les|des|du|und|der|das|mit|für|para|com|een|het|di|il|dla)\s|[À-ɏ]"
).search


class Symbol(NamedTuple):
    name: str
    kind: Literal["function", "type", "test", "name"]  # A `name` may be a field, a key or a word of output.


class Ask(NamedTuple):
    targets: tuple[str, ...]  # Files that must be there afterwards.
    files: tuple[str, ...]  # Those, and the other files that it seems to work on.
    cited: tuple[str, ...]  # Files and folders that it only mentions.
    makes: tuple[Symbol, ...]
    names: tuple[str, ...]  # Every identifier, flag and route.
    stems: tuple[str, ...]  # Its telling words,
    heading: tuple[str, ...]  # and those of its title.
    idle: bool  # It may need no change.
    removes: bool
    stubs: bool  # It asks for something unfinished.
    declares: bool  # A signature with no body is enough.


@lru_cache(maxsize=256)
def ask_of(title: str, text: str) -> Ask:
    title, text = _spaced(title[:MAX_TEXT]), _spaced(text[:MAX_TEXT])
    whole = f"{title}\n{text}"
    files: dict[str, bool] = {}
    makes: dict[str, Symbol] = {}
    names = dict.fromkeys(LITERAL.findall(whole))
    for tokens in sentences.sentences(whole):
        lower = [token.strip("*_.").lower() for token in tokens]
        for path, worked_on in _files(tokens, lower):
            files[path] = files.get(path) or worked_on
        for name, symbol in _symbols(tokens, lower):
            names[name] = None
            makes |= {name: symbol} if symbol else {}
    opening = [token.strip("*_.").lower() for token in next(sentences.sentences(title), [])]
    opening = [word for word in opening if not re.fullmatch(LABEL, word) or word in CLAUSE_ENDS]
    hedged = bool(HEDGED(title))
    idle = hedged or _only_looks(opening, bool(text.strip()))
    return Ask(
        () if hedged or not files else tuple(sentences.named(whole)),
        tuple(path for path, worked_on in files.items() if worked_on),
        tuple(path for path, worked_on in files.items() if not worked_on),
        () if hedged else tuple(makes.values()),
        tuple(names),
        stems(whole),
        stems(title),
        idle,
        not REMOVES.isdisjoint(opening),
        bool(STUBS(title)),
        bool(STUBS(title) or DECLARES(whole)),
    )


def _spaced(text: str) -> str:
    """Chinese has no spaces, so its verbs become English ones and the rest is set apart."""
    if text.isascii():
        return text
    for verb, pattern in CHINESE.items():
        text = re.sub(pattern, f" , {verb} ", text)
    return re.sub(
        r"[\u3000-\u9fff\uac00-\ud7af]+", r" \g<0> ", text.translate(str.maketrans("（），：；。、", "(),:;;,"))
    )


def _only_looks(opening: list[str], has_text: bool) -> bool:
    clauses = [word for before, word in zip([",", *opening], opening, strict=False) if before in CLAUSE_ENDS]
    first = next((word for word in clauses if word not in CLAUSE_ENDS), "")
    if first == "build":  # "Build the parser" is work.
        return not words("passes succeeds verify run project solution successfully").isdisjoint(opening)
    if not first.startswith("`") and first not in LOOKS:
        return not CHANGES.intersection(clauses) and not words("pass passes green").isdisjoint(opening[-2:])
    if first.startswith("`") and " " not in first:
        return False
    return not (BUILDS - {"build", "new"} | {"update"}).intersection(clauses)


def _files(tokens: list[str], lower: list[str]) -> Iterator[tuple[str, bool]]:
    cited = False
    for index, (token, word) in enumerate(zip(tokens, lower, strict=True)):
        if "." in token or "/" in token or token.strip("`") in sentences.WHOLE_NAMES:
            bare = re.sub(r"(?:::|#|:(?=\D))[\w.()]+(?=`?$)|:[\d,-]+(?=`?$)", "", token)
            if path := sentences.file_in(bare, EXTENSIONS):
                yield path, not cited
            elif re.fullmatch(r"[\w.-]+(?:/[\w.-]+)*/|[\w.-]+(?:/[\w-]+){2,}", folder := bare.strip("`*.")):
                yield folder.rstrip("/") + "/", False
        if word in CHANGES and (not index or lower[index - 1] in CLAUSE_ENDS):
            cited = False
        elif word in (
            "see",
            "per",
            "like",
            "e.g",
            "following",
            "mirror",
            "mirrors",
            "mirroring",
            "similar",
            "read",
            "reuse",
            "based",
            "matching",
            "modeled",
        ):
            cited = True
        elif word in (")", "in") and cited and word == ")":
            cited = False


def _symbols(tokens: list[str], lower: list[str]) -> Iterator[tuple[str, Symbol | None]]:
    """Each identifier, with what it is if the sentence says to make it."""
    gap: list[str] | None = None  # The words since a verb that makes something.
    doubted = not sentences.HEDGES.isdisjoint(lower[:2])
    tests = False
    for index, (token, word) in enumerate(zip(tokens, lower, strict=True)):
        rest = lower[index + 1 : index + 4]
        found = IDENTIFIER(token.strip("`*."))
        called = bool(found and (found[2] or "").startswith("(")) or rest[:2] == ["(", ")"]
        if found and (called or token[0] == "`" or CODE_LIKE(found[1])) and _is_name(token, found[1]):
            name = found[1]
            rest = rest[2:] if rest[:2] == ["(", ")"] else rest
            after, beside = next(iter(rest), ","), {*rest[:1], *(gap or ())[-1:]}
            kind: Literal["function", "type", "test", "name"] | None = None
            if doubted or after in ("or", "*"):
                pass
            elif TEST_NAME(name) and tests and lower[index - 1] not in LINKS - {"and"}:
                kind = "test"
            elif gap is None or not (
                after in AFTER_OBJECT | FUNCTIONS | TYPES | {"+", "test"}
                or after.endswith("ing")
                or not after.isascii()
            ):
                pass
            elif called or beside & FUNCTIONS:
                kind = "function"
            elif CODE_LIKE(name):
                kind = "type" if beside & TYPES and name[0].isupper() else "name" if token[0] == "`" else None
            yield name, kind and Symbol(name, kind)
            gap = [] if kind and after in ("and", "+", ",") else None
        elif word in BUILDS and (
            all(re.fullmatch(LABEL, w) for w in lower[:index]) or lower[index - 1] in CLAUSE_ENDS
        ):
            gap = []
        elif word in DOUBTS or word in ASIDES or word in REMOVES:
            gap, doubted = None, doubted or word in DOUBTS
        elif gap is not None and (gap or word not in ("and", "+", ",")):
            tests |= word in ("test", "tests")
            gap = None if word in LINKS or word in "(),:" or len(gap) > 2 else [*gap, word]


def _is_name(token: str, name: str) -> bool:
    return name.lower() not in BRANDS and not ("." in token and name.lower() in EXTENSIONS)


def parts(text: str) -> list[str]:
    """The words in prose and in identifiers alike."""
    return [word.lower() for word in re.findall(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]+", text)]


def stems(text: str) -> tuple[str, ...]:
    if FOREIGN(text):  # Its prose cannot be expected in the code.
        text = " ".join(re.findall(r"`[^`]*`", text))
    text = re.sub(r"\S+/\S+\.\w+|\b[A-Z]+-?\d+\w*", " ", text)
    found = (word for word in parts(text) if len(word) > 2 and word not in COMMON)
    cut = (
        re.sub(r"(?<=\w{4})(?:ations?|ions?|ing|ies|ers?|e[sd]?|ly|y)$|(?<=\w\w[^s])s$", "", word)[:7]
        for word in found
    )
    return tuple(dict.fromkeys(cut))
