"""The files that an item's words say it creates or edits. In doubt, a name is only a mention."""

import os
import re
from collections.abc import Iterator

from edikt_git.phrases import words
from edikt_git.source.roles import SURE_ENDINGS

WHOLE_NAMES = words("""
    Dockerfile Gemfile Jenkinsfile Makefile Procfile Rakefile go.mod .dockerignore .editorconfig .env.example
    .gitattributes .gitignore .npmignore
""")
LIBRARIES = words("""
    alpine angular auth backbone chart commander d3 day discord ember ethers express fuse highlight inquirer
    moment nest next node nuxt p5 passport pdf react solid three video vue web3 xrpl
""")
OBJECTS = words("console ctx os r req request res resp response self this")
NOT_COMMITTED = words(".git .venv dist node_modules tmp")

# The verb's object is the file: "Update a.py".
MAKES = words("create update edit modify extend implement write add refactor rewrite fix change amend scaffold")
# The file is where the work goes: "Register the command in a.py".
PLACES = MAKES | words("define register document wire declare export expose test introduce")
# The file after "to" is the one that must exist.
SENDS = words("add append move rename extract split copy")
REMOVES = words("""
    delete deletes deleted deleting remove removes removed removing drop dropped rename renamed move moved
    replace replaced retire merge merged inline consolidate migrate convert gone
""")
# After one of these, a name is an example, a condition, or what the program does when it runs.
DOUBTS = words("""
    not no never without don't doesn't instead rather if when whether unless optional optionally or e.g eg
    like such similar see per following based example that which so should must will would can may
    than
""")
FILLERS = words("a an the new existing empty file files module script root test tests unit called named")
# After one of these, only "in a/b.py" at the sentence's end still says where the work goes.
ASIDES = words("from via using against")
HEDGES = words("if unless optional optionally")
DONE = words("created updated added exists contains exports defines documents")
PLACED = words("added defined documented implemented registered")
EDITS = words("update edit modify extend amend")
# Any other word after the name makes it an adjective: "Add config.yml support".
AFTER_OBJECT = words("""
    , : ( ) — – - and as at based by containing exporting file following for from in like module that to under
    using which with
""")
VERBS = PLACES | SENDS | REMOVES
CLAUSE_ENDS = words("and then also , : — – -")

TOKEN = r"`[^`\n]*`|\"[^\"\n]*\"|[(),:]|[^\s`\"]*[^\s`\"(),:]"
LABEL = r"[\W\d]*|[a-z]{0,3}[-#]?[\d.]+[a-z]?|\[\w{1,5}\]"  # Such as 1.2, T012 or [P].
MAX_SENTENCE = 2000
PATH = r"[\w.@\[\]()+-]+(?:/[\w.@\[\]()+-]+)*"


def visible(text: str) -> str:
    """Without code blocks and the targets of links."""
    if "```" in text:
        text = re.sub(r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)", "", text)
    return re.sub(r"\[([^\[\]\n]*)\]\([^()\s]*\)", r"\1", text) if "](" in text else text


def sentences(text: str) -> Iterator[list[str]]:
    """The tokens of each sentence."""
    for sentence in re.split(r"\n|(?<!e\.g)(?<!i\.e)[.;!?](?:\s|$)", text):
        if len(sentence) <= MAX_SENTENCE:
            yield re.findall(TOKEN, sentence)


def named(text: str) -> list[str]:
    return staying([target for tokens in sentences(visible(text)) for target in targets(tokens)])


def staying(placed: list[tuple[str, bool]]) -> list[str]:
    leaving = {path for path, stays in placed if not stays}
    wanted = dict.fromkeys(path for path, stays in placed if stays)
    return [path for path in wanted if path not in leaving and os.path.basename(path) not in leaving]


def targets(tokens: list[str]) -> Iterator[tuple[str, bool]]:
    """Each file that one sentence works on, and whether it is there afterwards."""
    lower = [token.strip("*_.").lower() for token in tokens]
    if HEDGES.intersection(lower):
        return
    verb, link = "", "start"  # `link` is the last word that says how the next file relates to the verb.
    aside = False
    for index, (token, word) in enumerate(zip(tokens, lower, strict=True)):
        before, rest = lower[index - 1] if index else "", lower[index + 1 : index + 5]
        if path := file_in(token):
            said = next((w for w in rest if w not in FILLERS and w not in ("is", "are", "was")), "")
            if (verb in REMOVES and link == verb) or (not verb and said in REMOVES):
                yield path, False
            elif rest[:1] != ["or"] and (
                (link == "start" and said in DONE)
                or (_is_target(verb, link, rest) and (not aside or ("/" in path and not rest)))
                or (verb in PLACES and before == "(" and rest[:1] == [")"] and "/" in path)
            ):
                yield path, True
        elif word in DOUBTS:
            return
        elif (word in VERBS and (link == "start" or before in CLAUSE_ENDS)) or (word in PLACED and not verb):
            verb = link = word
            aside = False
        elif link == "start":
            link = link if re.fullmatch(LABEL, word) else word
        elif word not in FILLERS and word not in ("and", ","):
            link = word
            aside |= word in ASIDES and verb not in SENDS - {"add"}


def _is_target(verb: str, link: str, rest: list[str]) -> bool:
    following = rest[0] if rest else ","
    if link == verb:
        listed = verb == "add" and "to" in rest  # "Add out.txt to .gitignore"
        return verb in EDITS or (verb in MAKES and following in AFTER_OBJECT and not listed)
    if link in ("to", "into", "→", "->"):
        return verb in SENDS or verb == "added"
    return link in ("in", "at") and (verb in PLACES or verb in PLACED)


def file_in(token: str, extensions: frozenset[str] = SURE_ENDINGS) -> str | None:
    if "." not in token and "file" not in token:
        return None
    quoted = token.startswith("`")
    path = re.sub(r":\d+(?:-\d+)?$", "", token.strip("`*'").rstrip(".").removeprefix("./"))
    if len(path) > 300 or not re.fullmatch(PATH, path) or path.startswith("@"):
        return None
    *folders, name = path.split("/")
    stem, _, extension = name.rpartition(".")
    if name not in WHOLE_NAMES and not (stem and extension in extensions):
        return None
    if re.search(r"\.\.|\[(?!id\]|slug\])|XX|NNN|YYYY|path/to/", path) or NOT_COMMITTED.intersection(folders):
        return None
    if any(re.search(r"\w\.[a-z]{2,}$", folder) for folder in folders):  # A host, or "a.py/b.py".
        return None
    if extension == "js" and stem.lower() in LIBRARIES and (stem[0].isupper() or not (folders or quoted)):
        return None
    if not folders and (stem in OBJECTS or (extension == "js" and stem[0].isupper() and not quoted)):
        return None
    return path
