"""Handing part of a contract to someone else, and cleaning up after a task."""

import json

import pytest
from contracts import HUMAN, STATE, check, dialects, page
from contracts import shop as shop

CHECKS = [
    check("build", "echo build >> runs.log", category="build"),
    check("unit", "echo unit >> runs.log; grep -q good app.txt", dependsOn=["build"]),
    page(),
]


def delegate(shop, ids, **changes):
    packet = json.loads(shop.contract(f"plan --delegate {ids}").stdout)
    shop.write("packet.log", json.dumps(packet | changes))
    return packet


@dialects
def test_delegated_results_are_provisional_until_the_whole_contract_runs(shop, dialect):
    shop.begin(*CHECKS, dialect=dialect)
    packet = delegate(shop, "unit-works")
    assert (packet["outcomes"], packet["checks"]) == (["unit-works"], ["build", "unit"])
    assert packet["contractHash"] == shop.report()["contractHash"]

    report = shop.report("verify --packet packet.log")

    assert (report["state"], report["provisional"]) == ("VERIFYING", True)
    assert [c["status"] for c in report["checks"]] == ["passed", "passed", "not run"]
    assert [c["status"] for c in shop.report()["checks"]] == ["not run"] * 3
    assert shop.state("verify") == HUMAN
    assert shop.read("runs.log").split() == ["build", "unit"] * 2


def test_a_packet_for_every_outcome_never_completes_and_can_block(shop):
    shop.begin()
    delegate(shop, "unit-works")

    assert shop.state("verify --packet packet.log") == shop.state() == "VERIFYING"
    shop.write("app.txt", "bad\n")
    assert shop.refusal("verify --packet packet.log").startswith("BLOCKED")


def test_a_packet_is_delegated_further_only_in_part(shop):
    shop.begin(*CHECKS, dialect="newer")
    scope = {"inScope": ["app"], "outOfScope": ["billing", "manual"]}
    assert delegate(shop, "unit-works,page-works", scope=scope)["capabilities"] == [
        "real-browser",
        "screenshot",
    ]

    inner = shop.report("plan --packet packet.log --delegate unit-works")

    assert (inner["scope"], inner["capabilities"]) == (scope, [])
    assert "unit-works, page-works" in shop.refusal("plan --packet packet.log --delegate build-works", 3)


@pytest.mark.parametrize(
    ("change", "code", "cause"),
    [
        ({"outcomes": ["unit-works", "billing"]}, 1, "widens the contract's outcomes"),
        (
            {"scope": {"inScope": ["app", "billing"], "outOfScope": ["billing"]}},
            1,
            "widens the contract's scope",
        ),
        ({"scope": {"inScope": ["app"], "outOfScope": []}}, 1, "widens the contract's scope"),
        ({"capabilities": ["network"]}, 1, "widens the contract's capabilities"),
        ({"checks": ["page"]}, 1, "widens the contract's checks"),
        ({"contractHash": "0" * 64}, 1, "another version of the contract"),
        ({"outcomes": []}, 2, "not a delegation packet"),
    ],
)
def test_a_packet_that_widens_its_parent_is_refused(shop, change, code, cause):
    shop.agree(*CHECKS, dialect="newer")
    delegate(shop, "unit-works", **change)

    assert cause in shop.refusal("verify --packet packet.log", code)


def own(shop, *paths, others=()):
    entries = [{"path": path, "taskOwned": path in paths} for path in (*paths, *others)]
    shop.write(f"{STATE}/owned-artifacts.json", json.dumps(entries))


def there(shop, *paths):
    return [path for path in paths if (shop.path / path).exists()]


@dialects
def test_clean_removes_only_what_the_task_owns_inside_a_root(shop, dialect):
    shop.write("tmp/kept/tracked.txt", "")
    shop.begin(dialect=dialect, cleanup={"roots": ["tmp", "."]})
    paths = ["tmp/mine.txt", "tmp/folder/deep.txt", "tmp/theirs.txt", "tmp/unlisted.txt", "tmp2/mine.txt"]
    for path in paths:
        shop.write(path, "")
    refused = ["tmp2/mine.txt", "tmp/../app.txt", "tmp", "tmp/kept", "tmp/\0"]
    own(shop, "tmp/mine.txt", "tmp/folder", "tmp/gone", "tmp/*", *refused, others=["tmp/theirs.txt"])

    report = shop.report("clean")

    assert (report["removed"], list(report["kept"])) == (["tmp/mine.txt", "tmp/folder"], refused)
    assert there(shop, *paths) == paths[2:]
    assert shop.git("diff", "--name-only").stdout == ""
    assert "Kept tmp/kept: tracked by git." in shop.refusal("clean")
    assert shop.contract("clean --periodic").returncode == 0


def test_clean_follows_no_link_out_of_a_root(shop):
    shop.begin(cleanup={"roots": ["tmp", "linked"]})
    shop.write("../outside/precious.txt", "")
    shop.write("tmp/folder/file", "")
    for link in ("linked", "tmp/through", "tmp/link", "tmp/folder/link"):
        (shop.path / link).symlink_to(shop.path.parent / "outside")
    own(shop, "linked/precious.txt", "tmp/through/precious.txt", "tmp/link", "tmp/folder")

    assert shop.report("clean")["removed"] == ["tmp/link", "tmp/folder"]
    assert there(shop, "../outside/precious.txt")


@pytest.mark.parametrize(("dialect", "removed"), [("older", [f"{STATE}/tmp/a"]), ("newer", [])])
def test_only_the_older_dialect_has_a_default_root(shop, dialect, removed):
    shop.agree(dialect=dialect)
    shop.write(f"{STATE}/tmp/a", "")
    own(shop, f"{STATE}/tmp/a")

    assert shop.report("clean")["removed"] == removed


def test_a_malformed_list_of_owned_paths_is_named(shop):
    shop.agree()
    shop.write(f"{STATE}/owned-artifacts.json", '"tmp"')

    assert "owned-artifacts.json:1: expected a list" in shop.refusal("clean", 2)
