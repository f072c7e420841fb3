"""A command in a GSD or Superpowers plan is run, or shown as not run."""

import pytest
from test_more_formats import ALL, PLAN, STEPS, SUMMARY
from test_trackers import items

from edikt_git import gate
from edikt_git.gate.scope import LOOK, Scope
from edikt_git.git import revisions
from edikt_git.git.repo import Repo

from conftest import ROOT
from scratch import Scratch

TRACKERS = [{"format": "gsd"}, {"format": "superpowers"}]


def gsd(*verifies):
    tasks = "".join(f"<task><verify>{verify}</verify></task>\n" for verify in verifies)
    return f"<objective>\nCap the fee\n</objective>\n{tasks}"


def automated(*commands):
    return gsd(*(f"<automated>{command}</automated>" for command in commands))


def superpowers(below):
    return f"### Task 1: Cap the late fee\n\n- [ ] **Step 1: Try it**\n\n{below}\n"


def commands(path, text):
    """Those that are run, and those that are shown as not run."""
    [item] = items(path, text, ALL)
    return list(item.verify), [written for written, _ in item.not_run]


@pytest.mark.parametrize(
    "command",
    ["run-s lint test", "check-jsonschema a.json", "verify.sh", "check --all", "E2E=1 lint", "Rscript test.R",
     "R CMD check .", "Invoke-Pester", '"${LINT:-lint}" src', "$PY -m pytest", "{ a; b; }", "7z t a.zip",
     "# The unit tests\npytest", "no-secrets src", "manual_test.py", "cd web && npm test"],
)  # fmt: skip
def test_a_command_in_automated_is_run(command):
    assert commands(PLAN, automated(command)) == ([command], [])


@pytest.mark.parametrize(
    "written",
    ["MISSING", "MISSING — wave 0 adds it", "missing: no test", "none", "N/A", "n/a (docs only)", "TBD.",
     "Manual-only", "see task 2", "Open the page and look", "Run `npm test` by hand", "verify the page loads",
     "`curl localhost` returns 200", "手动验证", "cd /home/dev/loans && make", "(cd ~/loans; make)",
     'cd "$HOME/loans" && make', "pushd /home/dev/loans; make"],
)  # fmt: skip
def test_a_note_or_another_folder_is_shown_as_not_run(written):
    assert commands(PLAN, automated(written)) == ([], [written])


@pytest.mark.parametrize(
    ("verify", "run", "not_run"),
    [
        ("npm test", ["npm test"], []),
        ("go build ./... &amp;&amp; go vet ./...", ["go build ./... && go vet ./..."], []),
        ("grep -q 'the cap is 50' fees.md", ["grep -q 'the cap is 50' fees.md"], []),
        ("`make check`", ["make check"], []),
        ("```bash\nmake check\n```", ["make check"], []),
        ("1. `go test ./...` passes\n2. It looks right", ["go test ./..."], ["2. It looks right"]),
        ("curl -X POST /api/login returns 200", [], ["curl -X POST /api/login returns 200"]),
        ("npx prisma db push succeeds", [], ["npx prisma db push succeeds"]),
        ("page loads quickly", [], ["page loads quickly"]),
        ("<automated>```sh\nmake\n```</automated><manual>Look</manual>", ["make"], []),
    ],
)
def test_other_forms_of_verify(verify, run, not_run):
    assert commands(PLAN, gsd(verify)) == (run, not_run)


@pytest.mark.parametrize(
    ("below", "run", "not_run"),
    [
        ("Run:\n\n```bash\npytest\n```\n\nExpected: PASS", ["pytest"], []),
        ("**Run:**\n```\nmake\nmake test\n```\nExpected: all pass", ["set -e\nmake\nmake test"], []),
        ("Verify: `make test`\nExpected: PASS", ["make test"], []),
        ("- [ ] **Step 2:** Run: `pytest` Expected: PASS", ["pytest"], []),
        ("verify: `make`", ["make"], []),
        ("Run: `pytest`\nExpected: FAIL\n\nRun: `pytest`\nExpected: PASS", ["pytest"], []),
        ("Run: `make` and `make test`\nExpected: PASS", ["make"], ["make test"]),
        ("Run: `pytest`\nExpected: FAIL", [], ["pytest"]),
        ("Run: `git push`", [], ["git push"]),
        ("Run: pytest -q\nExpected: PASS", [], ["pytest -q"]),
        ("Run in web/: `npm test`\nExpected: PASS", [], ["npm test"]),
        ("```bash\nnpm test\n```\nExpected: PASS", [], ["npm test"]),
        ("Run:\n```bash\ncd /home/dev/loans\nmake\n```\nExpected: PASS", [], ["cd /home/dev/loans\nmake"]),
        ("- Verify: `docs/fees.md`\n\n```bash\ngit commit -am Cap\n```", [], []),
    ],
)
def test_the_steps_of_a_superpowers_task(below, run, not_run):
    assert commands(STEPS, superpowers(below)) == (run, not_run)


def test_a_box_outside_any_task_has_the_steps_below_it():
    text = "- [ ] Release\n\nRun: `make dist`\nExpected: PASS\n\n## Later\nRun: `make clean`\n"

    assert commands(STEPS, text) == (["make dist"], [])


def test_a_claim_fails_by_its_command_and_lists_what_was_not_run(empty):
    empty.configure(trackers=TRACKERS)
    empty.write(PLAN, automated("E2E=1 false", "MISSING - later", f"cd '{empty.path}' && touch ran"))
    empty.save()
    empty.write(SUMMARY, "Done\n")
    empty.save()

    [claim] = empty.json("gate", "HEAD~1..HEAD", "--rerun")["claims"]

    failed, note, elsewhere = (check for check in claim["checks"] if check["type"] != "trace")
    assert (claim["status"], failed["title"]) == ("failed", "E2E=1 false")
    assert (note["status"], note["title"]) == ("exempt", "MISSING - later")
    assert "absolute path" in elsewhere["detail"] and not (empty.path / "ran").exists()


def test_a_plan_with_only_notes_has_no_check(empty):
    empty.configure(trackers=TRACKERS)
    empty.write(PLAN, automated("MISSING"))
    empty.write(SUMMARY, "Done\n")
    empty.git("add", "-A")

    assert "no check" in empty.edikt("gate", check=False).output


def places(project):
    with Repo(str(project.path)) as repo:
        verdict = gate.verdict(repo, Scope(revisions.parse(repo, "HEAD~1..HEAD")), LOOK)
    return {e.demand.check.run: e.demand.check.place for e in verdict.evidence if e.demand.need.own}


def test_only_a_superpowers_step_is_isolated(empty):
    empty.configure(trackers=TRACKERS)
    empty.write(STEPS, superpowers("  verify: `own`\n\nRun: `step`\nExpected: PASS\n\nverify: `unindented`"))
    empty.write(PLAN, automated("gsd"))
    empty.save()
    empty.replace(STEPS, "[ ]", "[x]")
    empty.write(SUMMARY, "Done\n")
    empty.save()

    assert places(empty) == {"own": "", "unindented": "", "step": "isolated", "gsd": ""}


@pytest.mark.parametrize("path", [STEPS, STEPS.replace("fees", "copy")], ids=["step deleted", "task copied"])
def test_a_step_stays_isolated_where_it_is_inherited(empty, path):
    empty.configure(trackers=TRACKERS)
    empty.write(STEPS, superpowers("Run: `step`\nExpected: PASS"))
    empty.save()
    empty.write(path, superpowers("").replace("[ ]", "[x]"))
    empty.save()

    assert list(places(empty).values()) == ["isolated"]


def test_decisions_that_a_released_version_stored_still_count(tmp_path, env):
    """That version read fewer of these plans' commands. Never write the fixture again with later code."""
    noted = Scratch(tmp_path, env)
    noted.git("init", "-q", "--object-format=sha1", "noted")
    noted.path = tmp_path / "noted"
    noted.git("fast-import", "--quiet", input=(ROOT / "fixtures/notes/plans.fast-import").read_text())

    claims = noted.json("audit", "plans..done", "--rerun")["claims"]

    assert {claim["id"]: (claim["status"], claim["blocks"]) for claim in claims} == {
        "01-01": ("proven", False),  # Approved, beside a command that is new and one that is not.
        "01-02": ("proven", False),  # Approved for having no check.
        "01-03": ("overridden", False),  # Waived while it had no check.
        "01-04": ("overridden", False),  # Waived for a note that was run and failed.
        "1": ("overridden", False),
    }
