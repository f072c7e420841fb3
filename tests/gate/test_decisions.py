"""Approvals and waivers: when they end, what they survive, and how an audit lists them."""

import json

import pytest
from team import POLICY, TASKS
from team import dev as dev

from edikt_git.model import fingerprint

RULES = [
    {"id": "no-hack", "paths": ["src/**"], "forbid": "HACK"},
    {"id": "payments", "paths": ["pay/**"], "require": ["approval"]},
]


def adopt(dev, **section):
    dev.configure(**{"signers": {"approvals": "anyone"}} | section)
    dev.git("tag", "base", dev.save("Set the policy"))


def reopen(dev):
    dev.replace(TASKS, "[x]", "[ ]")
    return dev.save("Reopen")


@pytest.mark.parametrize(("verb", "status"), [("override", "overridden"), ("approve", "proven")])
def test_reopening_an_item_ends_a_decision_and_a_new_one_outlives_a_squash(dev, verb, status):
    adopt(dev, claims=[{"require": ["approval"]}])
    dev.edikt(verb, "T1", "--reason", "For now")
    dev.tick("T1")
    dev.commit("-a")
    reopen(dev)
    dev.tick("T1")

    assert "lapsed when the item was reopened" in dev.commit("-a", check=False).stderr
    dev.edikt(verb, "T1", "--reason", "Again")
    dev.commit("-a")
    assert dev.statuses("HEAD^..HEAD", "--rerun", command="gate") == {"T1": status}
    dev.git("reset", "--soft", "base")
    assert dev.statuses(command="gate") == {"T1": status}


def test_a_decision_of_version_1_counts_for_the_tick_that_it_was_given_for(dev):
    adopt(dev, claims=[{"require": ["approval"]}])
    first = dev.sneak("T1")
    old = dev.json("approve", "T1", "--reason", "Seen")["records"][0]
    del old["facts"]
    dev.git("notes", "--ref", "edikt", "remove", first)
    dev.forget_pending()
    dev.add_note(old, rev=first)
    reopen(dev)
    second = dev.sneak("T1")
    assert [claim["status"] for claim in dev.json("audit", "base..HEAD")["claims"]] == ["proven", "unproven"]

    dev.add_note(old | {"id": fingerprint(1)[:16], "at": old["at"] + 60, "supersedes": [old["id"]]}, rev=second)

    assert [claim["status"] for claim in dev.json("audit", "base..HEAD")["claims"]] == ["proven", "proven"]


def test_a_decision_of_version_1_from_before_a_reopening_does_not_count_after_it(dev):
    adopt(dev, claims=[{"require": ["approval"]}])
    first = dev.sneak("T1")
    old = dev.json("approve", "T1", "--reason", "Seen")["records"][0]
    del old["facts"]
    dev.git("notes", "--ref", "edikt", "remove", first)
    dev.forget_pending()
    reopen(dev)
    dev.sneak("T1")

    dev.add_note(old | {"at": old["at"] - 60})

    assert "lapsed when the item was reopened" in dev.edikt("gate", "HEAD^..HEAD", check=False).output


def test_an_approval_that_is_noted_on_a_broken_tracker_serves_the_later_tick(dev):
    adopt(dev, claims=[{"require": ["approval"]}])
    approval = dev.json("approve", "T1", "--reason", "Seen")["records"][0]
    tasks = dev.read(TASKS)
    dev.add_note(approval, rev=dev.edit(TASKS, tasks.encode("utf-16")))
    dev.edit(TASKS, tasks)
    dev.sneak("T1")

    assert dev.statuses("HEAD^..HEAD", command="gate") == {"T1": "proven"}


def test_a_rerun_holds_an_approval_to_the_words_at_the_tip(dev):
    adopt(dev, claims=[{"require": ["approval"]}])
    dev.edikt("approve", "T1", "--reason", "Seen")
    dev.sneak("T1")
    dev.edit(TASKS, dev.read(TASKS).replace("Cap the fee", "Cap the fee and refund it"))

    assert dev.statuses("base..HEAD", command="gate") == {"T1": "proven"}
    assert dev.statuses("base..HEAD", "--rerun", command="gate") == {"T1": "unproven"}
    dev.edikt("approve", "T1", "--reason", "Seen again")
    assert dev.statuses("base..HEAD", "--rerun", command="gate") == {"T1": "proven"}


@pytest.mark.parametrize("how", ["merge", "rebase", "squash"])
def test_an_audit_lists_each_exception_once_however_it_was_merged(dev, how):
    dev.write("src/long", "".join(f"{n}\n" for n in range(30)))
    adopt(dev, **POLICY, rules=RULES)
    dev.git("switch", "-qc", "work")
    dev.append("src/long", "HACK\n")
    dev.write("src/inline.py", "HACK  # edikt: allow no-hack generated\n")
    dev.write("pay/rate", "1\n")
    dev.tick("T1")
    dev.git("add", "-A")
    for verb, target in (("override", "no-hack"), ("approve", "payments"), ("override", "T1")):
        dev.edikt(verb, target, "--reason", f"Because of {target}")
    dev.commit()
    dev.git("switch", "-q", "main")
    dev.edit("src/long", dev.read("src/long").replace("0", "zero", 1))
    dev.git(*{"merge": ["merge"], "rebase": ["cherry-pick"], "squash": ["merge", "--squash"]}[how], "work")
    dev.save()

    dev.edikt("gate", "base..HEAD")
    listed = dev.json("audit", "base..HEAD")["exceptions"]

    assert sorted((e["type"], e["target"], e["why"], e["self"], e["lapsed"]) for e in listed) == [
        ("approval", "payments", "Because of payments", True, False),
        ("waiver", "no-hack", "Because of no-hack", True, False),
        ("waiver", "no-hack", "generated (in src/inline.py)", True, False),
        ("waiver", f"{TASKS}#T1", "Because of T1", True, False),
    ]
    assert {e["commit"] for e in listed} <= set(dev.git("rev-list", "base..HEAD").stdout.split())


def test_a_rules_waiver_covers_its_own_lines_and_says_when_it_has_lapsed(dev):
    adopt(dev, rules=RULES)
    dev.write("src/a", "HACK one\n")
    dev.git("add", "-A")
    dev.edikt("override", "no-hack", "--reason", "Hotfix")
    dev.commit()

    for content in ("HACK one\nHACK one\n", "HACK two\n"):
        dev.write("src/a", content)
        assert "the waiver by dev@example.com has lapsed: src/a" in dev.commit("-a", check=False).stderr
    dev.save()
    assert [e["lapsed"] for e in dev.json("audit", "base..HEAD")["exceptions"]] == [True]


def test_a_rules_waiver_neither_covers_another_file_nor_lapses_by_it(dev):
    adopt(dev, rules=RULES)
    dev.write("src/a", "HACK\n")
    dev.edikt("override", "no-hack", "--reason", "Hotfix")
    dev.write("src/b", "HACK\n")
    dev.git("add", "-A")

    refusal = dev.edikt("gate", check=False)

    assert refusal.returncode == 1 and "src/b:1" in refusal.output and "lapsed" not in refusal.output


def test_an_item_that_was_reverted_with_its_work_is_withdrawn_and_a_deleted_one_is_not(dev):
    for name in ("export", "import"):
        dev.write(f"specs/{name}/tasks.md", f"- [x] {name.upper()}-1 Build the {name}\n")
        dev.edit(f"src/{name}", "code")
    dev.write("specs/idle/tasks.md", "- [x] IDLE-1 Build nothing\n")
    dev.edit("specs/idle/plan.md", "A plan is no work.")
    dev.git("revert", "--no-edit", "HEAD~2")
    dev.remove("specs/import")
    dev.remove("specs/idle")
    dev.save()

    statuses = dev.statuses("v1..HEAD", "--rerun")
    assert statuses == {"EXPORT-1": "withdrawn", "IMPORT-1": "proven", "IDLE-1": "proven"}


def test_an_audit_by_date_and_author_says_what_it_covers(dev):
    for task, day, author in (("T1", "01", "Ada"), ("T2", "08", "Bo"), ("T3", "15", "Ada")):
        dev.tick(task)
        moment = {"GIT_COMMITTER_DATE": f"2001-03-{day}T12:00:00"}
        dev.commit("-a", "--no-verify", f"--author={author} <{author}@example.com>", env=moment)
    dev.git("tag", "v2", "HEAD^")
    dev.git("remote", "set-url", "origin", "https://me:secret@gitlab.example.com:8443/team/app.git")

    assert [*dev.statuses()] == ["T3"]
    assert [*dev.statuses("--since", "2001-03-08")] == ["T2", "T3"]
    assert [*dev.statuses("--until=2001-03-08")] == ["T1", "T2"]
    assert [*dev.statuses("--until", "2 weeks ago", "--author", "bo@")] == ["T2"]
    assert [*dev.statuses("v1..HEAD", "--author", "ADA")] == ["T1", "T3"]
    assert dev.edikt("audit", "--since", "origin/main", check=False).returncode == 3
    about = dev.json("audit", "--all")["report"]
    assert (about["from"], about["to"], about["flags"]) == (dev.rev("v2"), dev.rev(), ["--all", "--json"])
    assert about["forge"] == "https://gitlab.example.com:8443/team/app/-/commit/"
    assert "secret" not in json.dumps(about)


def test_an_audit_judges_rules_only_on_request(dev):
    adopt(dev, rules=RULES)
    dev.edit("src/a", "HACK\n")

    assert dev.edikt("audit", "base..HEAD").returncode == 0
    assert [f["rule"] for f in dev.json("audit", "base..HEAD", "--rules")["findings"] if f["blocks"]] == [
        "no-hack"
    ]


def test_adding_setup_retires_a_failure_in_the_private_checkout(dev):
    check = {"run": "test -e deps", "inputs": ["src/**"]}
    adopt(dev, checks={"tests": check}, claims=[{"require": ["tests"]}], on_commit="verify")
    dev.write("untracked", "")
    dev.tick("T1")
    assert dev.commit("-a", check=False).returncode == 1

    dev.replace(".edikt/config.yaml", "{", '{"setup": "touch deps",')

    assert "flaky" not in dev.commit("-a").output


def approved_tick(dev, reason):
    dev.tick("T1")
    dev.edikt("approve", "T1", "--reason", reason)
    dev.commit("-a")


@pytest.mark.parametrize("where", ["a merged branch", "a merge", "a tracker that was written again"])
def test_a_reopening_ends_an_approval_also_in(dev, where):
    adopt(dev, claims=[{"require": ["approval"]}])
    unticked = dev.read(TASKS)
    dev.git("checkout", "-qb", "side")
    approved_tick(dev, "Seen")
    if where == "a merged branch":
        reopen(dev)
    dev.git("checkout", "-q", "main")
    dev.git("merge", "-q", "--no-ff", "--no-commit", "side")
    if where == "a tracker that was written again":
        dev.save()
        dev.remove(TASKS)
        dev.save()
    dev.edit(TASKS, unticked)
    dev.tick("T1")

    assert "lapsed when the item was reopened" in dev.commit("-a", check=False).stderr


def test_a_push_leaves_each_approval_with_its_own_tick(dev):
    adopt(dev, claims=[{"require": ["approval"]}])
    dev.git("push", "-q")
    dev.sneak("T1")
    reopen(dev)
    approved_tick(dev, "First")
    reopen(dev)
    approved_tick(dev, "Second")
    dev.git("push", "-q")

    audit = dev.json("audit", "base..HEAD")
    assert [claim["status"] for claim in audit["claims"]] == ["proven"] * 3
    assert sorted(entry["why"] for entry in audit["exceptions"]) == ["First", "Second"]


def test_a_waived_line_that_was_removed_is_not_waived_when_it_comes_back(dev):
    adopt(dev, rules=RULES)
    dev.write("src/a.py", "HACK\n")
    dev.git("add", "-A")
    dev.edikt("override", "no-hack", "--reason", "Hotfix")
    dev.commit()
    dev.edit("src/a.py", "clean\n")
    dev.write("src/a.py", "other\nHACK\n")

    assert "has lapsed" in dev.commit("-a", check=False).stderr


def test_a_withdrawn_tick_is_a_claim_again_when_its_revert_is_reverted(dev):
    dev.write("specs/export/tasks.md", "- [x] T9 Export invoices\n")
    dev.edit("src/export.py", "FORMAT = 1\n")
    dev.git("revert", "--no-edit", "HEAD")
    assert dev.statuses("HEAD~2..HEAD", command="gate") == {"T9": "withdrawn"}

    dev.git("revert", "--no-edit", "HEAD")
    assert dev.statuses("HEAD^..HEAD", command="gate") == {"T9": "unproven"}


def test_an_item_that_still_reads_as_done_is_not_withdrawn(dev):
    dev.write("junk", "1")
    dev.sneak("T1")
    dev.remove("junk")
    dev.replace(TASKS, "[x]", "✅")
    dev.save()

    assert dev.statuses("HEAD~2..HEAD", command="gate") == {"T1": "unproven"}
