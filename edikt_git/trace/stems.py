"""The words of an item that could be looked for in a change."""

import re
from functools import lru_cache

from edikt_git.phrases import words
from edikt_git.trace.sentences import DOUBTS, VERBS

CHANGES = VERBS | words("""
    added created implemented updated fixed enhance improve integrate make use set configure handle support
    enable apply generate convert port emit return show display render include store expose build
""")
# An item that opens with one of these needs no change to a file.
LOOKS = words("""
    run rerun re-run execute verify verified confirm confirmed review audit inspect investigate research analyze
    analyse evaluate assess identify determine decide discuss explore measure profile benchmark observe
    reproduce grep locate understand study examine manual manually smoke commit push deploy ask announce wait
    checkpoint final full existing leave lint rebuild sanity spot-check double-check walk demo consider test try
""")
# With one of these it may need none, or it may describe a feature: "Validate the ISBN".
MAY_LOOK = words("""
    start launch validate check ensure read monitor compare search find merge tag publish release open submit
    archive notify get obtain request install all every no keep preserve retain reuse maintain capture gather
    collect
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
NOT_WORDS = re.compile(
    r"(?<![\w./-])(?:[\w.-]*+/)++[\w-]++\.[\w.]+|\b[A-Z]++-?\d\w*"
)  # Paths, and ids such as FR-004.


def parts(text: str) -> list[str]:
    """The words in prose and in identifiers alike."""
    return [word.lower() for word in PART.findall(text)]


@lru_cache(maxsize=256)
def stems(text: str) -> tuple[str, ...]:
    if FOREIGN(text):  # Its prose cannot be expected in the code.
        text = " ".join(re.findall(r"`[^`]*`", text))
    found = dict.fromkeys(
        word for word in parts(NOT_WORDS.sub(" ", text)) if len(word) > 2 and word not in COMMON
    )
    return tuple(dict.fromkeys(ENDING.sub("", word)[:7] for word in found))
