"""Whatever a policy file holds, its reader gives a result or an error with file and line."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edikt_git.errors import MalformedError
from edikt_git.policy import config_reader
from edikt_git.policy.governance import compiled, sidecars

from conftest import CONFIG

KEYS = """git checks claims rules trackers run inputs timeout cwd auto improves metric runs by require
paths posture id forbid forbid_ast also_change format done items jobs retries max after judge url model
signers evidence on_commit base plans evaluator features topic directives text verify prohibitions
suppressed_directives globs grade""".split()  # noqa: SIM905
SCALARS = st.sampled_from(
    [*KEYS, None, True, 0, -1, 1.5, "", " ", "1e999", "nan", "a:b", "(", "{a,", "[", "../x", "\0", "checklist"]
)
TREES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=12,
)
READERS = [config_reader.parse, sidecars.read, compiled.index_rules, compiled.core_rules]
WHOLE = """\
paths: {plans: docs/plans}
git:
  checks:
    tests: pytest -q
    fast: {run: ./bench, inputs: ["src/**"], timeout: 5, improves: {metric: ms, runs: 3, by: 5%}}
  claims: [{paths: ["specs/**"], require: [tests, "clean:src"], posture: warn}]
  trackers: [{format: checklist, paths: [ROADMAP.md]}]
  rules:
    - {id: no-print, paths: ["src/{a,b}/*.py"], forbid: 'print\\(', forbid_ast: "eval($$$)"}
  retries: {max: 2, after: 10m}
  judge: {url: "http://localhost/v1", model: m}
"""


def read_with_all(text):
    for read in [*READERS, lambda text, path: compiled.topic_rules(f"---\n{text}\n---\n- A rule.", path, "t")]:
        try:
            read(text, "file")
        except MalformedError as error:
            assert error.problem.file == "file" and error.problem.line >= 1


@settings(max_examples=300)
@given(st.dictionaries(st.sampled_from(KEYS), TREES, max_size=4), st.booleans())
def test_any_structure(tree, under_git):
    read_with_all(json.dumps({"git": tree} if under_git else tree | {"topic": "t"}))


@settings(max_examples=500)
@given(
    st.integers(0, len(WHOLE)), st.integers(0, 12), st.text("{}[],:-*&!#'\"\n \\%.09ax\ufeff\x85é", max_size=4)
)
def test_any_slip_of_the_hand(start, length, typed):
    read_with_all(WHOLE[:start] + typed + WHOLE[start + length :])


SAVINGS = {
    "CRLF and BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "stray spaces": lambda text: "\n" + text.replace("\n", "  \n").rstrip(),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_policy_as_people_save_it_gives_the_same_verdict(library, saving):
    for path in library.git("ls-files", "docs", ".claude", CONFIG).stdout.split():
        library.write(path, SAVINGS[saving](library.read(path)))
    library.save()
    library.append("src/catalog/search.py", "\n")
    library.mark(1)
    library.git("add", "-A")

    report = library.json("gate")

    assert [check["id"] for check in report["claims"][0]["checks"]] == ["AC-1.1", "AC-1.2"]
    assert ([f["rule"] for f in report["findings"]], report["problems"]) == (["ADR-001:d01", "ADR-001:d02"], [])
