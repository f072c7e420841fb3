"""Witnesses where people use them: the command, `require:`, items and trailers."""

from collections import Counter

import pytest
import team
from team import TASKS

dev = team.dev


def require(dev, *witnesses):
    dev.configure(checks={"tests": team.TESTS}, claims=[{"require": list(witnesses)}])
    dev.save()
    dev.git("tag", "v2")
    dev.git("push", "-q", "--no-verify")


def branch(dev, name="fix"):
    """One commit beside main."""
    dev.git("switch", "-qc", name)
    commit = dev.edit(f"src/{name}.py", "ROUND = True\n", "Round half up")
    dev.git("switch", "-q", "main")
    return commit


def fresh_clone(dev):
    dev.git("push", "--tags", "origin", "main")
    manager = dev.join("manager")
    manager.edikt("sync")
    return manager


def test_the_command_answers_each_witness_about_any_commit(dev):
    fix = branch(dev)
    dev.git("merge", "-q", "--squash", "fix")
    dev.save("Squash, closes FEE-7")
    asked = [
        "ancestor:v1",
        "landed:fix",
        f"commit:{fix[:9]}",
        "Committed: src/fix.py",
        "path:src",
        "grep:FEE-7",
    ]

    now = dev.edikt("witness", *asked, "untouched:specs/**", "clean:src", cwd="src")
    then = dev.json("witness", *asked, "--at", "v1")

    assert now.stdout.count("✓ confirmed") == 8
    assert [row["status"] for row in then["witnesses"]] == [
        "confirmed", "refuted", "confirmed", "refuted", "confirmed", "refuted",
    ]  # fmt: skip
    assert (then["commit"], then["witnesses"][0]["ref"]) == (dev.rev("v1"), dev.rev("v1"))


def test_on_the_command_line_head_names_the_commit_that_it_does_now(dev):
    dev.save()

    assert "confirmed" in dev.edikt("witness", "ancestor:HEAD~1").stdout
    for kind in ("ancestor", "landed"):
        assert dev.edikt("witness", f"{kind}:main", "--at", "HEAD~1", check=False).returncode == 1
    assert "refuted" in dev.edikt("witness", "ancestor:HEAD", "--at", "HEAD~1", check=False).stdout


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["untouched:src/**"], 1, "the change touches src/fees.py"),
        (["landed:absent", "path:absent"], 1, "refuted"),
        (["landed:absent"], 4, "cannot tell"),
        (["clean:scr"], 3, "matches no file"),
        (["merged:main"], 3, "no known kind"),
        (["ancestor:HEAD"], 3, "always true"),
        (["path:src", "--at", "v9"], 3, "v9 is not a commit"),
    ],
)
def test_exit_codes(dev, arguments, code, said):
    done = dev.edikt("witness", *arguments, check=False)

    assert done.returncode == code and said in done.output


def test_a_shallow_clone_cannot_tell(dev):
    old = dev.rev()
    require(dev, f"ancestor:{old}")
    dev.edit("a", "")
    dev.git("push", "-q")
    shallow = dev.join("shallow", "--depth", "1")
    shallow.tick("T1")
    shallow.git("add", "-A")

    for command in (f"witness ancestor:{old}", "witness grep:Start", "witness untouched:src", "gate"):
        done = shallow.edikt(*command.split(), check=False)
        assert done.returncode == 4 and "git fetch --unshallow" in done.stdout, command


def test_a_shallow_clone_cannot_tell_whether_its_oldest_commit_was_reverted(dev):
    fix = dev.edit("src/fix.py", "ROUND = True\n")
    dev.remove("src/fix.py")
    dev.save()
    dev.git("push", "-q")

    done = dev.join("shallow", "--depth", "2").edikt("witness", f"landed:{fix}", check=False)

    assert done.returncode == 4 and "whether" in done.stdout and "git fetch --unshallow" in done.stdout


def test_the_start_of_two_commit_ids_names_neither(dev):
    commit = "commit refs/heads/many\ncommitter Dev <dev@example.com> 1700000000 +0000\ndata 0\n"
    dev.git("fast-import", "--quiet", input=commit * 1500)
    starts = Counter(id[:4] for id in dev.git("rev-list", "many").stdout.split())
    ((start, count),) = starts.most_common(1)

    done = dev.edikt("witness", f"commit:{start}", check=False)

    assert count > 1 and done.returncode == 4 and "commit ids; give more of it" in done.stdout


def test_a_damaged_history_stops_the_gate_and_refutes_nothing(dev):
    lost = dev.edit("a", "", "Closes FEE-7")
    dev.edit("b", "")
    require(dev, "grep:FEE-7")
    dev.remove(f".git/objects/{lost[:2]}/{lost[2:]}")
    dev.tick("T1")
    dev.git("add", "-A")

    done = dev.edikt("gate", check=False)

    assert done.returncode == 4 and lost in done.stderr


def test_required_landed_refuses_until_the_squash_and_regresses_on_the_revert(dev):
    branch(dev)
    require(dev, "landed:fix")
    dev.tick("T1")
    assert "no commit carries its change" in dev.commit("-a", check=False).stderr

    dev.git("cherry-pick", "fix")
    landing = dev.rev()
    dev.commit("-a")
    assert dev.statuses() == {"T1": "proven"}

    dev.git("revert", "--no-edit", landing)
    revert = dev.rev()
    dev.edit("a", "")
    (check,) = dev.json("audit", "--bisect")["claims"][0]["checks"]
    assert (check["status"], check["broke_at"]) == ("regressed", revert)


def test_a_moving_ref_is_recorded_as_the_id_it_had(dev):
    fix = branch(dev)
    dev.git("merge", "-q", "fix")
    dev.replace(TASKS, "[ ] T1 Cap the fee", "[x] T1 Cap the fee witness: `ancestor:fix`")
    dev.edikt("verify")
    dev.commit("-a")
    dev.git("branch", "-qD", "fix")
    branch(dev)

    assert {"ref": fix} in [line.get("facts") for line in dev.note()]
    assert dev.statuses() == fresh_clone(dev).statuses() == {"T1": "proven"}


def test_a_squashed_branch_that_no_fresh_clone_has(dev):
    branch(dev)
    dev.git("merge", "-q", "--squash", "fix")
    dev.git("commit", "-q", "--no-edit")
    dev.replace(TASKS, "[ ] T1 Cap the fee", "[x] T1 Cap the fee witness: `landed:fix`")
    dev.edikt("verify")
    dev.commit("-a")

    assert fresh_clone(dev).statuses() == {"T1": "proven"}


def test_a_witness_is_asked_again_after_a_rewrite(dev):
    fix = dev.edit("src/fix.py", "")
    dev.replace(TASKS, "[ ] T1 Cap the fee", f"[x] T1 Cap the fee witness: `ancestor:{fix}`")
    dev.claim("T2")
    assert dev.statuses()["T1"] == "proven"

    dev.git("rebase", "-q", "--onto", "v1", fix)

    assert dev.statuses()["T1"] == "failed"


def test_clean_needs_the_authors_disk_and_is_recorded(dev):
    require(dev, "clean:src", "committed:src/fees.py")
    dev.write("src/forgotten.py", "")
    dev.tick("T1")
    assert "src/forgotten.py" in dev.commit("-a", check=False).stderr

    dev.git("add", "-A")
    dev.commit()
    manager = fresh_clone(dev)
    assert [(c["status"], c["assurance"]) for c in manager.json("audit")["claims"]] == [("proven", "recorded")]

    dev.sneak("T2")
    assert "edikt-git verify --since" in dev.git("push", check=False).stderr
    dev.edikt("verify", "--since", "origin/main")
    dev.git("push")
    assert dev.remote.statuses("v2..main") == {"T1": "proven", "T2": "proven"}


@pytest.mark.parametrize("witness", ["clean:src", "named-paths"])
def test_a_rerun_skips_clean_and_named_paths_skips_an_item_with_no_file(dev, witness):
    require(dev, "tests", witness)
    dev.sneak("T1")
    dev.write("src/forgotten.py", "")

    (claim,) = dev.json("audit", "--rerun")["claims"]

    assert claim["status"] == "proven"
    assert {check["id"]: check["status"] for check in claim["checks"]} == {"tests": "proven", witness: "exempt"}


def test_untouched_is_about_the_claims_own_commit(dev):
    require(dev, "untouched:tests/**")
    dev.write("tests/test_fees.py", "")
    dev.sneak("T1")
    dev.sneak("T2")
    dev.edit("tests/test_more.py", "")

    assert dev.statuses() == {"T1": "failed", "T2": "proven"}


def test_a_mistyped_witness_on_an_item_is_named(dev):
    dev.replace(TASKS, "[ ] T1 Cap the fee", "[x] T1 Cap the fee witness: `ancestr:v1`")

    refusal = dev.commit("-a", check=False)

    assert refusal.returncode == 1 and f"{TASKS}:1" in refusal.stderr and "no known kind" in refusal.stderr


def test_a_trailer_is_checked_by_the_hook_and_again_in_ranges(dev):
    dev.append("src/fees.py", "# Tidied\n")
    message = "Tidy\r\n\r\nedikt-witness: ancestor:v1\r\nEdikt-Witness: untouched:src/**\r\n"
    assert "the change touches src/fees.py" in dev.commit("-a", message=message, check=False).stderr

    dev.commit("-a", "--no-verify", message=message)
    dev.edit("a", "")

    for command in (["git", "push"], ["edikt-git", "gate", "v1..HEAD"], ["edikt-git", "audit"]):
        refusal = dev.run(*command, check=False)
        assert refusal.returncode == 1 and "the change touches src/fees.py" in refusal.output


def test_a_trailer_that_held_still_holds_in_a_fresh_clone(dev):
    dev.git("branch", "base")
    dev.append("src/fees.py", "# Tidied\n")
    dev.commit("-a", message="Tidy\n\nEdikt-Witness: ancestor:base\nEdikt-Witness: clean:src")

    report = fresh_clone(dev).json("audit")

    assert [finding["status"] for finding in report["findings"]] == ["PASS", "PASS"]


def test_a_trailer_cannot_be_its_own_proof(dev):
    dev.save("Tidy\n\nEdikt-Witness: grep:FEE-7")

    assert dev.edikt("audit", check=False).returncode == 1
