"""The words of an item that could be looked for in a change."""

import re

from edikt_git.trace.sentences import DOUBTS, VERBS, words

CHANGES = VERBS | words("""
    added created implemented updated fixed enhance improve integrate make use set configure handle support
    enable apply generate convert port emit return show display render include store expose build
""")
# An item that opens with one of these may be done without changing a file.
LOOKS = words("""
    start launch run rerun re-run execute verify verified validate confirm confirmed check ensure review audit
    inspect read investigate research analyze analyse evaluate assess identify determine decide discuss explore
    measure profile benchmark monitor observe compare reproduce search grep locate find understand study examine
    manual manually smoke test try commit push merge tag publish release deploy open submit archive ask notify
    announce wait get obtain request install checkpoint final full all every no existing keep leave preserve
    retain reuse maintain lint rebuild sanity spot-check double-check walk demo capture gather collect consider
""")
COMMON = (
    CHANGES
    | DOUBTS
    | words("""
        about after again all also already always and another any are back basic because been before being below
        between both but case cases check class code correct correctly could current currently developer does
        done each else ensure every existing feature file files first for from fully function functions has have
        helper how implementation includes including into its just keep logic main method methods more most need
        needed needs new now off once one only other our out over own part pass passes passing phase proper
        properly run same setup some step still story sure task tasks tests the their them then there these they
        this those through too two under unit until used user users uses using verify very via want was way were
        what where while who why with within work working works you your typecheck changes comprehensive
        appropriate necessary functionality src additional relevant
    """)
)
FOREIGN = re.compile(
    r"\b(?:de|la|el|los|las|le|les|des|du|und|der|das|mit|para|com|een|het|di|il|dla)\s|[À-ÖØ-öø-ɏ]"
).search
PART = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]+")
ENDING = re.compile(r"(?<=\w{4})(?:ations?|ions?|ing|ies|ers?|e[sd]?|ly|y)$|(?<=\w\w[^s])s$")
NOT_WORDS = re.compile(r"[\w./-]+/[\w-]+\.\w+|\b[A-Z]+-?\d+\w*")  # Paths, and ids such as FR-004.


def parts(text: str) -> list[str]:
    """The words in prose and in identifiers alike."""
    return [word.lower() for word in PART.findall(text)]


def stems(text: str) -> tuple[str, ...]:
    if FOREIGN(text):  # Its prose cannot be expected in the code.
        text = " ".join(re.findall(r"`[^`]*`", text))
    found = dict.fromkeys(
        word for word in parts(NOT_WORDS.sub(" ", text)) if len(word) > 2 and word not in COMMON
    )
    return tuple(dict.fromkeys(ENDING.sub("", word)[:7] for word in found))
