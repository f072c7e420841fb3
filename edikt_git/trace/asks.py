"""What an item's words ask for: files, functions, types and tests, or no change at all."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from edikt_git.phrases import words
from edikt_git.source.roles import LIKELY_ENDINGS, is_source
from edikt_git.trace import sentences
from edikt_git.trace.sentences import AFTER_OBJECT, ASIDES, CLAUSE_ENDS, DOUBTS, REMOVES
from edikt_git.trace.stems import CHANGES, LOOKS, MAY_LOOK, stems

SymbolKind = Literal["function", "type", "test", "definition", "name"]

MAX_TEXT = 8000

DEFINES = words("create created implement implemented write wrote define extract")
BUILDS = DEFINES | words("add added introduce export")
CITES = words(
    "see per like e.g following mirror mirrors mirroring similar read reuse based matching modeled likely"
)
PASSES = words("pass passes green succeeds successfully")
FILLS = words("fill flesh real")
FUNCTIONS = words("function functions func fn method methods helper helpers constructor")
TYPES = words("class struct interface type enum trait protocol component dataclass record model")
LINKS = words("for to in into on of from with by as at via using when that which and or so")
# Any other word after a name makes it an adjective: "Add `fetch()` call".
AFTER_NAME = AFTER_OBJECT | FUNCTIONS | TYPES | words("+ test api handler")
BRANDS = words("""
    github gitlab oauth openapi graphql javascript typescript postgresql mysql sqlite mongodb macos ios
    websocket websockets youtube powershell fastapi nuget devops pypi openai swiftui nodejs vscode jsdoc junit
""")
CHINESE = {
    "add": "添加|新增|增加", "create": "创建|新建|实现|编写|定义", "update": "更新|修改|扩展",
    "remove": "删除|移除|去除|清理|重命名|迁移|替换|合并", "see": "参考|参见|例如",
    "verify": "验证|运行(?!时)|确认|检查|确保|审查|评审|手动|执行|调研|评估",
}  # fmt: skip
LABEL = re.compile(rf"{sentences.LABEL}|(?:\[\w{{1,12}}\])+").fullmatch
# These read a title in lower case. Each is compiled at its first use, since the commit hook pays for that.
HEDGED = (
    r"\b(?:if (?:needed|necessary|required|applicable|any|present)|as needed|n/a|covered (?:by|in)"
    r"|not (?:needed|required|applicable)|no (?:\w+ )?changes?|duplicate of|already (?:done|exist|impl"
    r"|in place))"
    r"|(?:^|[-–—:;(\[*] ?)(?:already|optional\b(?! \w)|skipped|deferred|descoped|superseded|won'?t|obsolete"
    r"|cancell?ed|可选\b)|~~"
)
STUBS = r"\b(?:stub|skeleton|scaffold|placeholder|boilerplate|(?:method|function) signature)|骨架|占位"
BARE = (
    r"\bno-?op\b|does nothing|\bsmoke\b|(?:not|n't|never|without) (?:rais|throw|crash|panic)"
    r"|\breturns? `?(?:false|true|none|null|nil|0|an empty \w+)\b(?!`? (?:if|when|on|for|unless|or)\b)"
)
COMMENTS = r"comment|annotat|doc|todo|fixme|typo|licen[cs]e|header|swag|lint|explain|deprecat|pragma|\bnote"
# What a plain removal is about: "Remove the unused `total()` from", "Delete a.py".
GOES = (
    r"^(?:\[[\w ]+\] ?)*(?i:remove|delete|drop) (?:(?:the|unused|dead|legacy|old|deprecated|obsolete) )*"
    r"`?(?:(\w+)\(\)`?(?: function| method)? (?:from|in) |([\w./-]+\.\w+)`?\.?$)"
)
PLANS = (
    r"\b(?:specs?|specifications?|proposals?|design|research|plan|prd|adr|stor(?:y|ies)|backlog|roadmap"
    r"|checklist|quickstart|retrospective|conventions?)\b(?![-./]\w)|^document|文档"
)
WRITES = r"\bdoc|readme|guid|changelog|changeset|section|note|instruct|skill|prompt|templat"
TESTS = r"(?:(?:add|write|create) (?:[\w-]+ ){,3}|(?:unit|integration|e2e) )tests?\b(?! (?:or|data|fix))"
PROBLEM = r"^(?:\w+: )?(?:fix|stabili[sz]e|harden|avoid|repair|simplify|reduce|optimi[sz]e)|\bfails\b"
CHORES = r"\b(?:tests?|pass|passes|green|build|lint|pr|pull request|branch|release|change|remain\w*)\b"
# These read its whole text.
DECLARES = r"[iI]nterface|[pP]rotocol|[tT]rait|[aA]bstract|接口|\bI[A-Z][a-z]"
ORDERS = rf"(?im)\Aas (?:a|the)|(?:^\W*|[.;] )(?:{'|'.join(sorted(BUILDS))})\b"
MAY_NAME = re.compile(r"[`/_(]|\w\.\w|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|file\b").search
IDENTIFIER = re.compile(
    r"(?:(?:export|const|async|func|def|fn) )*(?:\w+(?:\.|::|#))*([A-Za-z_]\w{2,})(\(.*|<.*>)?"
).fullmatch
CODE_LIKE = re.compile(r"[a-z\d][A-Z]|[A-Za-z\d]_[A-Za-z]|[A-Z]{2}[a-z]{2}").search
TEST_NAME = re.compile(r"[tT]est_?[A-Z]\w+[^_]|test_\w+[^_]").fullmatch
FLAG_OR_ROUTE = r"(?<![\w/.~>}-])(?:--[a-z][a-z\d-]{2,}|(?:/[a-z][\w-]*+){2,}+(?![\w/]*\.\w))"
SUFFIX = r"(?:::|#|:(?=\D))[\w.()]+(?=`?$)|:[\d,-]+(?=`?$)"  # As in a.py::test and a.py:3-9.
FOLDER = r"[\w.-]+(?:/[\w.-]+)+/|[\w.-]+(?:/[\w-]+){2,}"


class Symbol(NamedTuple):
    """A `definition` is of any kind. A `name` may be no more than a key or a word of output."""

    name: str
    kind: SymbolKind


class Ask(NamedTuple):
    targets: tuple[str, ...] = ()  # Files that must be there afterwards.
    files: tuple[str, ...] = ()  # Those, and the other files that it seems to work on.
    cited: tuple[str, ...] = ()  # Files that it only mentions, and folders.
    makes: tuple[Symbol, ...] = ()
    names: tuple[str, ...] = ()  # Every identifier, flag and route.
    text: str = ""
    heading: tuple[str, ...] = ()  # The telling words of its title.
    idle: bool = False  # It may need no change,
    unclear: bool = False  # though its words could mean work as well.
    plans: bool = False  # Its work may be a planning document.
    writes: bool = False  # Or any other document.
    says_how: bool = False  # A change that does it should have its words; a bug's symptoms need not.
    tests: bool = False  # It asks for tests,
    codes: bool = False  # or for code.
    creates: bool = False
    removes: bool = False
    stubs: bool = False  # It asks for something unfinished.
    declares: bool = False  # A signature with no body is enough.
    bare: bool = False  # A body that does next to nothing may be just what it wants.
    comments: bool = False  # Its work may be comments.
    goes: str = ""  # The function or file that it plainly removes.

    @property
    def stems(self) -> tuple[str, ...]:
        """All its telling words."""
        return stems(self.text) if self.text else self.heading


@lru_cache(maxsize=256)
def ask_of(title: str, text: str) -> Ask:
    title, text = _spaced(title[:MAX_TEXT]), _spaced(text[:MAX_TEXT])
    whole = f"{title}\n{text}"
    files: dict[str, bool] = {}
    makes: dict[str, Symbol] = {}
    marked = "--" in whole or " /" in whole or "`/" in whole
    names = dict.fromkeys(re.findall(FLAG_OR_ROUTE, whole) if marked else ())
    first = next(filter(None, sentences.sentences(sentences.visible(title))), [])
    opening = [word for word in _lower(first) if word in CLAUSE_ENDS or not LABEL(word)]
    placed: list[tuple[str, bool]] = []
    naming = "\n".join(filter(MAY_NAME, sentences.visible(whole).split("\n")))
    for tokens in sentences.sentences(naming) if naming else ():
        lower = _lower(tokens)
        found = list(_files(tokens, lower, title))
        for path, worked_on in found:
            files[path] = files.get(path) or worked_on
        placed += sentences.targets(tokens) if found else ()
        for name, kind in _symbols(tokens, lower):
            names[name] = None
            makes |= {name: Symbol(name, kind)} if kind else {}
    names |= dict.fromkeys(path for path in files if path.endswith("/") and path[:-1] in title)
    low = title.lower()
    hedged, plans, writes, stubs = (bool(re.search(said, low)) for said in (HEDGED, PLANS, WRITES, STUBS))
    removes = not REMOVES.isdisjoint(opening)
    targets = [path for path in sentences.staying(placed) if _is_plainly_file(path, whole)]
    if not targets and not removes and not BUILDS.isdisjoint(opening[:2]):
        targets = [path for path in files if files[path] and path in title and is_source(path)][:1]
    files |= dict.fromkeys(targets, True)
    looks = not (targets or makes) and _only_looks(opening) and not (text and re.search(ORDERS, text))
    return Ask(
        () if hedged else tuple(targets),
        tuple(path for path, worked_on in files.items() if worked_on),
        tuple(path for path, worked_on in files.items() if not worked_on),
        () if hedged else tuple(makes.values()),
        tuple(names),
        text and whole,
        stems(title),
        idle=hedged or looks,
        unclear=looks and not hedged and not MAY_LOOK.isdisjoint(opening[:1]) and not re.search(CHORES, low),
        plans=plans and "implement" not in opening,
        writes=plans or writes,
        says_how=not plans and not re.search(PROBLEM, low),
        tests="test" in low and bool(re.match(TESTS, low)),
        codes=opening[:1] == ["implement"] and not writes,
        creates="create" in opening,
        removes=removes,
        stubs=(stubs or "NotImplemented" in whole) and not removes and FILLS.isdisjoint(opening),
        declares=stubs or bool(makes and re.search(DECLARES, whole)),
        bare=bool(re.search(BARE, low)),
        comments=stubs or writes or bool(re.search(COMMENTS, low)),
        goes=gone[1] or gone[2] if removes and not hedged and (gone := re.match(GOES, title)) else "",
    )


def _lower(tokens: list[str]) -> list[str]:
    return [token.strip("*_.").lower() for token in tokens]


def _spaced(text: str) -> str:
    """Chinese has no spaces, so its verbs become English ones and the rest is set apart."""
    if text.isascii():
        return text
    for verb, pattern in CHINESE.items():
        text = re.sub(pattern, f" , {verb} ", text)
    text = text.translate(str.maketrans("（），：；。、", "(),:;;,"))
    return re.sub(r"[\u3000-\u9fff\uac00-\ud7af]+", r" \g<0> ", text)


def _only_looks(opening: list[str]) -> bool:
    """Whether an item runs, reads or decides something, by the words that open its clauses."""
    clauses = [word for before, word in zip([",", *opening], opening, strict=False) if before in CLAUSE_ENDS]
    first = next((word for word in clauses if word not in CLAUSE_ENDS), "")
    if "update" in clauses or not BUILDS.isdisjoint(clauses):
        return False
    if first in LOOKS or first in MAY_LOOK or (first.startswith("`") and " " in first):
        return True
    return not PASSES.isdisjoint(opening) and (first == "build" or CHANGES.isdisjoint(clauses))


def _is_plainly_file(path: str, text: str) -> bool:
    """Products are named like files: "Fix the crash in Backlog.md"."""
    stem = path.rpartition(".")[0]
    return "/" in path or not path.endswith(".md") or not stem.istitle() or f"`{path}`" in text


def _files(tokens: list[str], lower: list[str], title: str) -> Iterator[tuple[str, bool]]:
    """Each file and folder of a sentence, and whether it seems to be worked on."""
    cited, unsure = False, "if" in lower
    for index, (token, word) in enumerate(zip(tokens, lower, strict=True)):
        if "." in token or "/" in token or token.strip("`") in sentences.WHOLE_NAMES:
            bare, rest = (
                re.sub(SUFFIX, "", token) if ":" in token or "#" in token else token,
                lower[index + 1 : index + 3],
            )
            if path := sentences.file_in(bare, LIKELY_ENDINGS):
                # Settings and documents are as often what the program reads or writes when it runs.
                placed = index and lower[index - 1] in ("in", "to", "into", "(", ":", "在", "到")
                own = "/" in path or is_source(path)
                likely = (
                    (own or placed or index < 2 or lower[index - 1] in CHANGES)
                    if path in title
                    else is_source(path)
                )
                run = token.strip("`").startswith("./") and path.endswith(".sh")
                yield (
                    path,
                    bool(likely)
                    and not (cited or unsure or run or "or" in rest)
                    and _is_plainly_file(path, title),
                )
            elif "/" in bare and re.fullmatch(FOLDER, folder := bare.strip("`*.")):
                yield folder.rstrip("/") + "/", False
        if word in CITES:
            cited = True
        elif word == ")" or (word in CHANGES and lower[index - 1] in CLAUSE_ENDS):
            cited = False


def _symbols(tokens: list[str], lower: list[str]) -> Iterator[tuple[str, SymbolKind | None]]:
    """Each identifier, with what it is if the sentence says that it must be there."""
    verb, gap = "", list[str]()  # The verb whose object may come next, and the words since.
    doubted, tests = not sentences.HEDGES.isdisjoint(lower[:2]), False
    for index, (token, word) in enumerate(zip(tokens, lower, strict=True)):
        before, rest = lower[index - 1] if index else ",", lower[index + 1 : index + 5]
        found = (
            None
            if token.isalpha() and token[1:].islower() and rest[:1] != ["("]
            else IDENTIFIER(token.strip("`*").rstrip("."))
        )
        called = rest[:2] == ["(", ")"]
        rest = rest[2:] if called else rest
        called = called or bool(found and (found[2] or "").startswith("("))
        if found and (called or token[0] == "`" or CODE_LIKE(found[1])) and _is_name(token, found[1]):
            name, after = found[1], next(iter(rest), ",")
            kind: SymbolKind | None = None
            if doubted or after == "or":
                pass
            elif TEST_NAME(name) and tests and before not in LINKS - {"and"}:
                kind = "test"
            elif (
                verb
                and token[:2].strip("`")[:1] != "."
                and (
                    after in AFTER_NAME
                    or after.endswith("ing")
                    or not after.isascii()
                    or (verb in DEFINES and called)
                )
            ):
                kind = _kind(token, name, called, verb, {after, *gap[-1:]})
            elif called and after == "in" and (before == "to" or before in CHANGES - REMOVES):
                kind = "function" if sentences.file_in("".join(rest[1:2])) else None
            yield name, kind
            verb, gap = verb if kind and after in ("and", "+", ",") else "", []
        elif word in BUILDS and (before in CLAUSE_ENDS or all(map(LABEL, lower[:index]))):
            verb, gap = word, []
        elif word in DOUBTS or word in ASIDES or word in REMOVES:
            verb, doubted = "", doubted or word in DOUBTS
        elif verb and (gap or word not in ("and", "+", ",")):
            tests |= word in ("test", "tests")
            verb, gap = "" if word in LINKS or word in "(),:" or len(gap) > 2 else verb, [*gap, word]


def _kind(token: str, name: str, called: bool, verb: str, beside: set[str]) -> SymbolKind | None:
    if re.match(r"`?[a-z]\w*\.", token) and verb not in DEFINES:  # "Add `app.use(cors)`" is a call.
        return None
    if called or beside & FUNCTIONS:
        return "function"
    if beside & TYPES and name[0].isupper():
        return "type"
    if CODE_LIKE(name) and verb in DEFINES and (token[0] == "`" or beside & {"in", "+"}):
        return "definition"
    return "name" if CODE_LIKE(name) and token[0] == "`" else None


def _is_name(token: str, name: str) -> bool:
    return name.lower() not in BRANDS and not ("." in token and name.lower() in LIKELY_ENDINGS)
