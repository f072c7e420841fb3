"""Reading a contract: what is malformed, what is unclear, and what each key changes."""

import json

import pytest
from contracts import CONTRACT, HUMAN, MEASURED, TRACKED, UI, check, dialects, document
from contracts import shop as shop

from edikt_git.policy.contract import SURFACES, Contract

UNUSED = {"required": False, "reason": "It has none."}
ALL_SURFACES = dict.fromkeys(SURFACES, UNUSED) | {"logic": True}
ENTERPRISE = {"profile": "enterprise", "surfaces": ALL_SURFACES, "tracking": TRACKED, "measurement": MEASURED}


def outcome(id, *checks):
    return {"id": id, "statement": "It works.", "checks": checks}


def questions(given):
    return Contract(json.dumps(given), CONTRACT).questions


@pytest.mark.parametrize("verb", ["plan approved", "start", "verify", "status", "approve ok", "clean"])
def test_no_contract_is_clarifying(shop, verb):
    assert f"CLARIFYING: there is no .ak-harness/verification.json or {CONTRACT}" in shop.refusal(verb)
    assert not (shop.path / ".codex").exists()


@dialects
def test_an_ambiguity_stops_every_verb_and_runs_nothing(shop, dialect):
    shop.agree(check(command="touch ran"), dialect=dialect, contract={"ambiguities": ["Which currency?"]})
    shop.save()

    for verb in ("plan approved", "plan --delegate unit-works", "start", "verify", "approve ok", "status"):
        said = shop.refusal(verb)
        assert said.startswith("CLARIFYING") and "unresolved ambiguity: Which currency?" in said
    assert shop.git("status", "--porcelain", "--ignored").stdout == ""


@dialects
@pytest.mark.parametrize(
    ("given", "question"),
    [
        ({"contract": {"intent": " "}}, "intent is missing"),
        ({"contract": {"outcomes": []}}, "outcomes is empty"),
        ({"contract": {"outcomes": [outcome("a", "unit"), outcome("b")]}}, "b maps to no check"),
        ({"contract": {"outcomes": [outcome("a", "unit", "lint")]}}, "names the unknown check lint"),
        ({"contract": {"outcomes": [outcome("a", "unit")] * 2}}, "two outcomes have the id a"),
        ({"checks": [check(), check()]}, "two checks have the id unit"),
        ({"checks": [check(required=False, reason="Later.")]}, "maps to no required check"),
        ({"checks": [check(category="test")]}, 'no required check with "category": "logic"'),
        ({"checks": [check(category="UI")]}, "has the category UI, which is none of"),
        ({"checks": [check(evidence="Structured")]}, 'must have "evidence": "structured"'),
        ({"mode": "Discovery"}, 'mode must be written "discovery"'),
        ({"checks": [check(category="endpoint")]}, 'must have "execution": "real"'),
        ({"checks": [check(**UI | {"capabilities": ["screenshot"]})]}, "real-browser and screenshot"),
        ({"checks": [check(dependsOn=["build"])]}, "depends on the unknown check build"),
        ({"checks": [check(dependsOn=["unit"])]}, "goes in a circle"),
        ({"surfaces": {"database": True}}, "the surface database is required"),
        ({"surfaces": {"ui": {"required": False}}}, "ui is not applicable, and gives no reason"),
        ({"surfaces": {"gui": True}}, "gui is no known surface"),
        ({"profile": "enterprize"}, "the profile enterprize is none of"),
        ({"profile": "poc"}, "needs its exemptions listed"),
        ({"profile": "custom", "exemptions": [" "]}, "needs its exemptions listed"),
        ({"overrides": {"ui": False}}, "overrides must be empty"),
        ({"tracking": {"required": True}}, "tracking needs a target"),
        ({"tracking": {"required": False}}, "a reason where it is not"),
        ({"measurement": MEASURED | {"checkId": "bench"}}, "checkId must name a required check"),
        ({"measurement": MEASURED | {"baseline": ""}}, "baseline must name a file"),
        (ENTERPRISE | {"surfaces": {"logic": True}}, "needs the surface cli declared"),
        (ENTERPRISE | {"surfaces": ALL_SURFACES | {"ui": False}}, "ui is not applicable, and gives no reason"),
        (ENTERPRISE | {"tracking": UNUSED}, "needs both measurement and tracking"),
        (ENTERPRISE | {"measurement": {"required": False}}, "needs both measurement and tracking"),
    ],
)
def test_what_is_unclear_is_asked(dialect, given, question):
    assert question in "\n".join(questions(document(dialect=dialect, **given)))


@dialects
@pytest.mark.parametrize(
    "given",
    [
        {"profile": "default"},
        {"profile": "strict", "surfaces": {"logic": True, "ui": False}},
        {"profile": "poc", "exemptions": ["No load test."]},
        ENTERPRISE,
        {"runtime": {"kind": "docker"}, "benchmark": {"mode": "harness"}, "safety": {}, "$schema": "x"},
    ],
)
def test_what_is_clear_is_not(dialect, given):
    assert questions(document(dialect=dialect, **given)) == []


def test_the_dialects_differ_on_spare_and_optional_checks():
    spare = {"checks": [check(), check("lint")]}
    optional = (check(), check("slow", required=False))

    assert questions(document(**spare)) == []
    assert questions(document(dialect="newer", **spare)) == ["the check lint serves no outcome"]
    assert questions(document(*optional)) == ["the outcome slow-works maps to no required check"]
    assert questions(document(*optional, dialect="newer")) == [
        "the check slow is not required, and gives no reason"
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 2, "steps": ["npm test"]}', ":1: not a verification contract"),
        ("[]", ":1: not a verification contract"),
        ("", ":1: not valid JSON"),
        ('{\n"schemaVersion": 1,\n"checks": []\n]', ":4: not valid JSON"),
        ('{\n"checks": [],\n"schemaVersion": 2}', ":3: only schemaVersion 1"),
        ('{"schemaVersion": 1, "checks": [], "project": "\\ud800"}', "half a character"),
        (json.dumps(document()).encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_another_file_at_that_path_is_named_as_such(shop, text, message):
    shop.write(CONTRACT, text)

    assert message in shop.refusal("status", 2)


@pytest.mark.parametrize(
    ("given", "line", "message"),
    [
        ({"checks": [check(timeoutMs=5), check("b", timeoutMs=0)]}, '"timeoutMs": 0', ">= 1"),
        ({"checks": [check(command='echo "{[,"'), check("b", " ")]}, '"command": " "', "that is not empty"),
        ({"checks": [check(depends_on=["b"])]}, '"depends_on"', "did you mean dependsOn?"),
        ({"trackng": TRACKED}, '"trackng"', "did you mean tracking?"),
        ({"Measurement": MEASURED}, '"Measurement"', "did you mean measurement?"),
        ({"report": {"privacy": "anonymous"}}, '"privacy"', "anonymous"),
        ({"root": "../.."}, '"root"', "root must stay inside the repository"),
        ({"stateDir": "."}, '"stateDir"', "a folder of its own"),
        ({"stateDir": ".git/runs"}, '"stateDir"', "must stay inside"),
        ({"profiles": {"strict": {"extends": "strict"}}}, '"profiles"', "extends itself"),
        ({"profiles": {"strict": {"extends": "base"}}}, '"profiles"', "extends the unknown base"),
    ],
)
def test_a_fault_is_reported_with_its_line(shop, given, line, message):
    shop.agree(**given)
    number = next(n for n, text in enumerate(shop.read(CONTRACT).split("\n"), 1) if line in text)

    said = shop.refusal("verify", 2)

    assert f"{CONTRACT}:{number}: " in said and message in said


def test_layout_line_ends_and_a_bom_leave_the_contract_the_same(shop):
    shop.agree()
    before = shop.report()["contractHash"]

    saved = json.dumps(document(), indent="\t", sort_keys=True).replace("\n", "\r\n")
    shop.write(CONTRACT, saved.encode("utf-8-sig"))

    report = shop.report("verify")
    assert (report["state"], report["contractHash"]) == ("COMPLETE", before)


def test_a_profile_overlays_those_that_it_extends(shop):
    profiles = {
        "base": {"autonomy": "controlled", "checkOverrides": [{"id": "unit", "command": "echo base"}]},
        "ci": {"extends": "base", "surfaces": {"docs": UNUSED}},
    }
    shop.begin(check(command="false"), dialect="newer", profile="ci", profiles=profiles)

    report = shop.report("verify")

    assert (report["state"], report["checks"][0]["stdout"]) == (HUMAN, "base\n")
    assert report["applicability"]["docs"] == UNUSED


def test_a_contract_in_a_subproject_runs_in_its_root_from_any_folder(shop):
    shop.write("web/.codex/verification.json", json.dumps(document(check(command="test -f here"))))
    shop.write("web/here", "")

    assert shop.json("contract", "verify", "--config", CONTRACT, cwd="web")["state"] == "COMPLETE"
    assert shop.state(f"status --config web/{CONTRACT}") == "COMPLETE"
    assert shop.ledger("web/.codex/verification")["state"] == "COMPLETE"
