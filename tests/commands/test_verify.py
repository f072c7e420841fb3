"""The runner, as a drop-in for edikt's and beyond it."""

import json
import os
import pty
import subprocess
import sys

import jsonschema
import pytest

from conftest import CRITERIA, PLAN
from scratch import Scratch

TASKS = "openspec/changes/a/tasks.md"


def statuses(report):
    return {row["id"]: row["status"] for row in report["criteria"]}


def checking(project, *commands, **config):
    """The project has one open item for each command."""
    project.write(TASKS, "".join(f"- [ ] {n} Do step {n} verify: `{c}`\n" for n, c in enumerate(commands, 1)))
    project.configure(**config)
    project.save()
    return project


def test_a_plan_reports_every_criterion_and_never_passes_a_skip(library):
    done = library.edikt("verify", "late-fees", "--json", check=False)

    assert done.returncode == 1
    assert statuses(report := json.loads(done.stdout)) == {
        "AC-1.1": "passed",
        "AC-1.2": "passed",
        "AC-2.1": "failed",
        "AC-3.1": "skipped: operational",
        "AC-4.1": "skipped: informational",
    }
    assert report["summary"] == {"passed": 2, "failed": 1, "skipped": 2, "timeout": 0, "total": 5}
    saved = sorted((library.path / ".edikt/state/verify").glob("late-fees-all-*Z.*"))
    assert [path.suffix for path in saved] == [".json", ".txt"]
    assert json.loads(saved[0].read_text()) == report
    assert library.git("status", "--porcelain").stdout == ""


def test_reports_agree_with_edikts_own(shared, tmp_path, env):
    sample = Scratch.create(tmp_path / "sample", env, shared / "edikt-sample")
    schema = json.loads((shared / "schemas/verify-report.schema.json").read_text())

    for arguments, name in (("gov INV-001", "gov"), ("late-fees --phase 1", "late"), ("prd PRD-001", "prd")):
        (theirs,) = (json.loads(p.read_text()) for p in shared.glob(f"schemas/example-reports/{name}*"))
        ours = sample.json("verify", *arguments.split())
        jsonschema.validate(ours, schema)
        assert statuses(ours) == statuses(theirs)
        assert [ours[key] for key in ("plan_id", "phase", "summary")] == [
            theirs[key] for key in ("plan_id", "phase", "summary")
        ]


def test_verify_all_also_gives_each_sidecar_as_edikt_does(shared, tmp_path, env):
    sample = Scratch.create(tmp_path / "sample", env, shared / "edikt-sample")
    sample.append("src/loans/fees.py", "RATE = float(1)\n")

    report = sample.json("verify", "all")

    sidecars, summary = {(s["kind"], s["id"]): s["results"] for s in report["sidecars"]}, report["summary"]
    assert sidecars["gov", "INV-001"][0]["id"] == "directive[0]"
    assert statuses({"criteria": sidecars["prd", "PRD-001"]}) == statuses(
        sample.json("verify", "prd", "PRD-001")
    )
    failing = [name for name, results in sidecars.items() if "failed" in (r["status"] for r in results)]
    assert ("gov", "INV-001") in failing
    assert (summary["sidecars_total"], summary["sidecars_failing"]) == (len(sidecars), len(failing))
    assert summary["items_total"] == sum(map(len, sidecars.values())) == len(report["criteria"])
    (saved,) = sample.path.glob(".edikt/state/verify/all-*.json")
    schema = json.loads((shared / "schemas/verify-report.schema.json").read_text())
    jsonschema.validate(json.loads(saved.read_text()), schema)


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [
        ("gov INV-001", ["directive[0]"]),
        ("prd --force PRD-001", ["FR-001", "AC-001-1"]),
        ("spec SPEC-001", ["SR-001", "SR-002"]),
        ("all --gov-only", ["ADR-001.directive[0]", "ADR-001.directive[1]", "INV-001.directive[0]"]),
        ("PLAN-late-fees --phase 1", ["AC-1.1", "AC-1.2"]),
        ("docs/plans/PLAN-late-fees.md#AC-1.2", ["AC-1.2"]),
        ("INV-001:d01", ["INV-001:d01"]),
    ],
)
def test_what_can_be_named(library, arguments, ids):
    assert list(statuses(json.loads(library.edikt("verify", *arguments.split(), "--json").stdout))) == ids


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("late-fees --phase 3", 0),
        ("late-fees --allow-failures", 0),
        ("no-such-plan", 2),
        ("prd PRD-999", 2),
        ("late-fees --phase 9", 3),
        ("late-fees --phase x", 3),
        ("../etc", 3),
        ("gov", 3),
        ("--at nowhere", 3),
        ("--jobs 0", 3),
    ],
)
def test_exit_codes(library, arguments, code):
    assert library.edikt("verify", *arguments.split(), check=False).returncode == code


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (f"{PLAN}#9", 2, f"{PLAN} has no item 9; it has 1, 2, 3, 4"),
        (TASKS, 2, f"{TASKS} is missing, or has no items"),
        ("gov INV/001", 3, "verify gov takes an id of letters, digits and ._-"),
    ],
)
def test_a_name_that_fits_nothing_is_explained(library, arguments, code, said):
    refusal = library.edikt("verify", *arguments.split(), check=False)

    assert refusal.returncode == code and said in refusal.stderr


def test_verify_all_does_not_pass_over_a_broken_sidecar(library):
    library.write("docs/guidelines/style.edikt.yaml", "topic: style\ndirectives: none\n")

    refusal = library.edikt("verify", "all", "--gov-only", check=False)

    assert refusal.returncode == 2 and "style.edikt.yaml:2: directives: must be a list" in refusal.stderr


def test_a_box_in_a_specs_markdown_has_the_command_of_the_yaml_beside_it(empty):
    spec = "docs/product/specs/SPEC-001-holds/spec"
    empty.write(f"{spec}.md", "- [ ] SAC-001 Holds expire\n")
    empty.write(f"{spec}.yaml", "acceptance_criteria:\n  - {id: SAC-001, verify: exit 1}\n")

    assert statuses(empty.json("verify", f"{spec}.md#SAC-001")) == {"SAC-001": "failed"}


def test_before_the_first_commit_there_is_nothing_to_verify(empty):
    assert empty.edikt("verify").stdout.startswith("Nothing to verify")


def test_only_the_last_100_results_of_a_check_wait_for_a_commit(empty):
    checking(empty, "true").edikt("verify", TASKS)
    (first,) = empty.path.glob(".git/edikt/pending/*/*")
    copies = [first.with_name(f"{number:020}-copy") for number in range(99)]
    for copy in copies:
        copy.write_bytes(first.read_bytes())

    empty.edikt("verify", TASKS, "--force")

    kept = sorted(first.parent.iterdir())
    assert (len(kept), kept[:99]) == (100, [*copies[1:], first])


def test_malformed_criteria_are_exit_2_with_the_line(library):
    library.append(CRITERIA, "  - classification: testable\n")

    done = library.edikt("verify", "late-fees", check=False)

    assert (done.returncode, f"{CRITERIA}:30: a phase needs an id:" in done.stderr) == (2, True)


def test_a_report_that_edikt_wrote_is_no_evidence(library):
    report = {"plan_id": "late-fees", "phase": "1", "summary": {"passed": 2, "failed": 0}}
    library.write(".edikt/state/verify/late-fees-phase-1-20260101T000000Z.json", json.dumps(report))
    library.mark(1)

    assert library.commit("-a", check=False).returncode == 1


def test_the_environment_and_the_recursion_guard(empty):
    checking(empty, 'test "$EDIKT_VERIFY $EDIKT_VERIFY_DEPTH $GIT_INDEX_FILE" = "1 1 "')

    empty.edikt("verify", TASKS, env={"GIT_INDEX_FILE": ".git/index"})

    assert empty.edikt("verify", TASKS, env={"EDIKT_VERIFY_DEPTH": "2"}, check=False).returncode == 3


def test_identical_commands_run_once_and_fresh_results_are_reused(empty, tmp_path):
    checking(empty, *[f"echo >> {tmp_path}/runs"] * 3)

    empty.edikt("verify", TASKS)
    assert "fresh, not run again" in empty.edikt("verify", TASKS).stdout
    assert (tmp_path / "runs").read_text() == "\n"
    empty.edikt("verify", TASKS, "--force")
    assert (tmp_path / "runs").read_text() == "\n\n"


def test_jobs_run_side_by_side(empty, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    checking(empty, f"echo hello > {tmp_path}/pipe", f"grep -q hello {tmp_path}/pipe")

    assert empty.json("verify", TASKS, "--jobs", "2")["summary"]["passed"] == 2


def test_a_timeout_kills_the_whole_group(empty, tmp_path):
    os.mkfifo(tmp_path / "held")
    checking(empty, f"sleep 600 > {tmp_path}/held & wait", timeout=0.5)
    reader = subprocess.Popen(["cat", tmp_path / "held"])

    (row,) = empty.json("verify", TASKS)["criteria"]

    assert (row["status"], row["exit_code"]) == ("timeout", -1)
    assert reader.wait(30) == 0


def test_a_report_keeps_the_start_of_the_output_and_the_terminal_shows_its_end(empty):
    checking(empty, "seq 100000; seq 100000 >&2; exit 7")

    (row,) = empty.json("verify", TASKS)["criteria"]

    assert (len(row["stdout_excerpt"]), len(row["stderr_excerpt"]), row["exit_code"]) == (4096, 4096, 7)
    assert "| 100000" in empty.edikt("verify", TASKS, check=False).stdout


@pytest.mark.parametrize(
    "command",
    [
        "! no-such-rg x",
        "! no-such-rg x 2>/dev/null",
        "! ./no/such/script",
        "! timeout 5 no-such-rg",
        "! echo a | xargs no-such-rg",
    ],
)
def test_a_check_that_passes_only_for_want_of_its_program_fails(empty, command):
    done = checking(empty, command).edikt("verify", TASKS, check=False)

    assert (done.returncode, "was not found, so it checked nothing" in done.stdout) == (1, True)


def test_a_run_that_changes_its_inputs_is_void(empty):
    empty.write("data", "")
    checking(empty, "echo >> data").replace(TASKS, "[ ]", "[x]")

    assert "void: data changed while it ran" in empty.edikt("verify", check=False).stdout
    empty.git("add", "-A")
    assert empty.json("gate")["verdict"] == "refuse"


def test_inputs_narrow_freshness_and_must_match_something(empty):
    empty.write("src/a", "1")
    checking(empty, "true", checks={"tests": {"run": "test -d src", "inputs": ["src/**"]}})
    empty.edikt("verify", "tests")

    empty.write("docs/page", "1")
    assert "fresh" in empty.edikt("verify", "tests").stdout
    empty.write("src/a", "2")
    assert "fresh" not in empty.edikt("verify", "tests").stdout
    empty.replace(".edikt/config.yaml", "src/**", "scr/**")
    done = empty.edikt("verify", "tests", check=False)
    assert (done.returncode, "inputs: of the check tests matches no file" in done.stderr) == (2, True)


def test_staged_and_at_bind_to_that_content(library):
    library.append("src/loans/fees.py", "CAP_CENTS = 1\n")

    assert library.edikt("verify", "late-fees", "--phase", "1", check=False).returncode == 1
    library.edikt("verify", "late-fees", "--phase", "1", "--staged")
    library.edikt("verify", "late-fees", "--phase", "1", "--at", "HEAD", "--force")


def test_setup_prepares_the_private_checkout(empty):
    empty.write(".gitignore", "built\n")
    checking(empty, "test -f built", setup="touch built").write("scratch", "")

    empty.edikt("verify", TASKS, "--staged")

    assert not (empty.path / "built").exists()


def test_a_private_checkout_never_tests_the_work_tree_through_an_editable_install(empty, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (packages,) = (tmp_path / "venv").glob("lib/*/site-packages")
    (packages / "editable.pth").write_text(f"{empty.path}/src\n")
    empty.write("src/shop.py", "raise SystemExit('committed code')\n")
    checking(empty, f"{tmp_path}/venv/bin/python -c 'import shop'")
    empty.write("src/shop.py", "")

    done = empty.edikt("verify", TASKS, "--staged", check=False)

    assert (done.returncode, "committed code" in done.stdout) == (1, True)


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_progress_and_colour(empty, variables, coloured):
    checking(empty, "sleep 0.2")
    ours, theirs = pty.openpty()
    env = empty.env | {"TERM": "xterm"} | variables

    subprocess.run(["edikt-git", "verify", TASKS], cwd=empty.path, env=env, stdout=theirs, stderr=theirs)

    shown = os.read(ours, 1 << 16).decode()
    assert "0/1" in shown and ("\x1b[32m✓" in shown) == coloured
    assert "\x1b" not in empty.edikt("verify", TASKS, "--force").output


def test_falsify_names_the_checks_that_passed_before_any_work(library):
    library.write("src/loans/reminders.py", "")
    library.save()

    rows = library.json("verify", "late-fees", "--falsify")["criteria"]

    assert {row["id"]: row["passed_before"] for row in rows} == {
        "AC-1.1": True,
        "AC-1.2": True,
        "AC-2.1": False,
    }
    assert "2 of 3 passed before" in library.edikt("verify", "late-fees", "--falsify").stdout


def test_an_optional_file_is_no_missing_program(empty):
    assert (
        checking(empty, "source .env || true; test -d openspec").json("verify", TASKS)["summary"]["passed"] == 1
    )


def test_the_private_checkout_has_the_repositorys_filters(empty):
    for way in ("clean", "smudge"):
        empty.git("config", f"filter.rot.{way}", "tr a-z n-za-m")
    empty.write(".gitattributes", "secret filter=rot\n")
    empty.write("secret", "hello")
    checking(empty, "grep -q hello secret").write("scratch", "")

    assert empty.json("verify", TASKS, "--staged")["summary"]["passed"] == 1
