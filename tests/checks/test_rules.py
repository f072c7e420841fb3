"""Governance and rules on every diff."""

import json
import sys

import jsonschema
import pytest

from conftest import CONFIG
from scratch import Scratch

FEES, SEARCH = "src/loans/fees.py", "src/catalog/search.py"
INV = "docs/architecture/invariants/INV-001-whole-cents.edikt.yaml"
ADR = "docs/architecture/decisions/ADR-001-plain-search"
TOPICS = ".claude/rules/governance"
NO_PRINT = {"id": "no-print", "paths": ["src/**"], "forbid": r"\bprint\(", "message": "Use the logger."}


def ruled(project, *rules, **config):
    project.configure(rules=rules, **config)
    project.save()
    return project


def findings(project, *arguments):
    project.git("add", "-A")
    return [
        (f["rule"], f["status"], f["file"], f["line"]) for f in project.json("gate", *arguments)["findings"]
    ]


@pytest.fixture
def sample(shared, tmp_path, env):
    return Scratch.create(tmp_path / "sample", env, shared / "edikt-sample")


def test_the_sample_refuses_a_float_and_runs_only_what_is_in_scope(sample):
    sample.edikt("install")
    sample.append(FEES, "RATE = float(1)\n")
    refusal = sample.commit("-a", check=False)
    assert (refusal.returncode, "INV-001" in refusal.stderr) == (1, True)

    sample.git("checkout", FEES)
    sample.write("README", "x")
    sample.git("add", "-A")
    ran = [f["rule"] for f in sample.json("gate")["findings"] if f["check"]["type"] == "command"]
    assert [rule.partition(":")[0] for rule in ran] == ["INV-002"]


def test_each_of_the_samples_rules_counts_once_with_or_without_its_sidecars(sample):
    def texts():
        sample.append(FEES, "\n")
        sample.append("src/store/db.py", "\n")
        sample.git("add", "-A")
        return sorted(f["message"].split(" (ref")[0] for f in sample.json("gate")["findings"])

    with_sidecars = texts()
    sample.remove("docs/architecture")
    sample.save()

    assert len(set(with_sidecars)) == len(with_sidecars) > 3
    assert set(texts()) <= set(with_sidecars)


def test_a_directives_command_runs_on_what_is_committed_and_is_reused(library):
    library.append(FEES, "RATE = float(1)\n")
    refusal = library.commit("-a", check=False)
    assert f"{FEES}:7: An amount of money is an integer of cents. (INV-001:d01)" in refusal.stderr

    library.replace(FEES, "float(1)", "1")
    library.git("add", "-A")
    library.append(FEES, "UNSTAGED = float(1)\n")
    rungs = [library.json("gate")["findings"][0]["check"]["rung"] for _ in range(2)]
    assert rungs == ["command", "evidence"]
    library.commit()


def test_an_advisory_failure_warns_and_an_undecidable_directive_costs_one_line(library):
    library.append(SEARCH, "\n")
    assert library.commit("-a").stderr.count("NEEDS_REVIEW catalog: 2 directives") == 1

    library.append(f"{ADR}.edikt.yaml", "    verify: 'false'\n")
    library.save()
    library.append(SEARCH, "\n")
    assert "warning: src/catalog/search.py:1: Prefer matching whole words." in library.commit("-a").stderr


@pytest.mark.parametrize("status", ["Draft", "Superseded by ADR-002", "Deprecated"])
def test_records_that_are_not_in_force_are_left_out(library, status):
    library.replace(f"{ADR}.md", "Accepted", status)
    library.save()
    library.append(SEARCH, "\n")

    assert findings(library) == []


@pytest.mark.parametrize("head", ["---\nsidecar: skip\n---\n", "<!-- edikt:migration:skip -->\n"])
def test_a_record_that_is_marked_to_be_skipped_is_left_out(library, head):
    library.write(f"{ADR}.md", head + library.read(f"{ADR}.md"))
    library.save()
    library.append(SEARCH, "\n")

    assert findings(library) == []


def test_a_glob_of_the_directive_index_keeps_its_capitals(empty):
    index = "globs:\n  Makefile: [{id: 'ADR-001:d01', text: Use tabs.}]\n"
    index += "  makefile: [{id: 'ADR-002:d01', text: Rename it.}]\n"
    empty.write(f"{TOPICS}/directive-index.yaml", index)
    empty.save()
    empty.write("Makefile", "all:\n")

    assert [rule for rule, *_ in findings(empty)] == ["ADR-001:d01"]


def test_every_list_of_a_sidecar(library):
    library.append(
        f"{ADR}.edikt.yaml",
        "prohibitions: [{text: Never cache.}]\nmanual_directives: [Ask first.]\n"
        "suppressed_directives: [Prefer matching whole words.]\nverification: [{text: A, verify: 'true'}]\n",
    )
    library.save()
    library.append(SEARCH, "\n")

    assert [(rule[8:], status) for rule, status, *_ in findings(library)] == [
        ("d01", "NEEDS_REVIEW"),
        ("p01", "NEEDS_REVIEW"),
        ("m01", "NEEDS_REVIEW"),
        ("v01", "PASS"),
    ]


@pytest.mark.parametrize(
    ("paths", "file"),
    [
        ("'**/migrations/**'", "db/migrations/x/1.py"),
        ("'src/*.{py,js}'", "src/a.js"),
        ("[données/**]", "données/é.txt"),
    ],
)
def test_a_hand_written_topic_file_works_without_edikt(empty, paths, file):
    empty.write(f"{TOPICS}/data.md", f"\ufeff---\r\npaths: {paths}\r\n---\r\n\r\n- Be brief.\r\n")
    empty.write(file, "some content\n")
    empty.save()
    empty.git("mv", file, "elsewhere")

    assert [(f["topic"], f["status"]) for f in empty.json("gate")["findings"]] == [("data", "NEEDS_REVIEW")]


def test_only_bullets_inside_regions_are_rules(empty):
    body = "- Prose.\n[edikt:directives:start]: #\n- A rule. (ref: ADR-007)\n[edikt:directives:end]: #\n"
    empty.write(f"{TOPICS}/data.md", f"---\npaths: ['*.py']\n---\n{body}")
    empty.save()
    empty.write("a.py", "x")

    assert [rule[:8] for rule, *_ in findings(empty)] == ["ADR-007:"]


def test_a_constraint_that_is_restated_counts_once(empty):
    first, again = "- Never log a name or a card number. (ref: INV-002)", "- Never log a name. (ref: INV-002)"
    body = f"## Non-Negotiable Constraints\n{first}\n## Reminder: Non-Negotiable Constraints\n{again}\n"
    empty.write(f"{TOPICS}.md", f"---\npaths: '**/*'\n---\n{body}")
    empty.save()
    empty.write("a.py", "x")

    assert len(findings(empty)) == 1


def test_forbid_reads_added_lines_only_and_a_comment_waives_one(library):
    library.append(SEARCH, "print('old')\n")
    ruled(library, NO_PRINT).append(SEARCH, "print('new')\n")

    assert f"{SEARCH}:4: Use the logger. (no-print)" in library.commit("-a", check=False).stderr
    library.replace(SEARCH, "('new')", "('new')  # edikt: allow no-print")
    assert library.commit("-a", check=False).returncode == 1
    library.replace(SEARCH, "no-print", "no-print it is the CLI's output")
    library.commit("-a")
    assert library.note()[-1]["rules"][0]["allowed"] == [[SEARCH, 4, "it is the CLI's output"]]
    library.git("mv", SEARCH, "src/moved.py")
    library.commit()


def test_nothing_hides_an_added_line(empty):
    ruled(empty, NO_PRINT)
    for key in ("color.ui=always", "diff.external=true", "diff.noprefix=true", "diff.hide.textconv=true"):
        empty.git("config", *key.split("="))
    empty.git("config", "core.bigFileThreshold", "1")
    empty.write(".gitattributes", "*.bin -diff\n*.conv diff=hide\n")
    hidden = {
        "src/a.bin": b"print(1)\n",
        "src/a.conv": b"print(1)\n",
        'src/x b/y "\\\t\né.py': b"print(1)",
        "src/latin.py": b"print('\xe9')\n",
        "src/cr.py": b"a = 1\rprint(1)\r",
        "src/nul.py": b"a = 1\0print(1)\n",
        "src/plus.py": b"++ print(1)\n",
    }
    for name, content in hidden.items():
        empty.write(name, content)

    assert {file for _, status, file, _ in findings(empty) if status == "FAIL"} == set(hidden)


def test_forbid_ast_sees_nodes_and_decides_its_directive(library):
    library.append(SEARCH, "eval('old')\nx = eval(\n    'a',\n)\n")
    ruled(library, {"id": "no-eval", "forbid_ast": "eval($$$)", "directive": "ADR-001:d01"})
    library.append(SEARCH, "# eval(this)\n")
    assert [(rule, status) for rule, status, *_ in findings(library)] == [
        ("no-eval", "PASS"),
        ("ADR-001:d02", "NEEDS_REVIEW"),
    ]

    library.replace(SEARCH, "'a'", "'b'")
    refusal = library.commit("-a", check=False).stderr
    assert f"{SEARCH}:5: Search must not depend on an outside service. (no-eval, ADR-001:d01)" in refusal


def test_also_change_and_require(library):
    ruled(
        library,
        {"id": "docs", "paths": ["src/catalog/**"], "also_change": ["NEWS"], "posture": "warn"},
        {"id": "tested", "paths": ["src/catalog/**"], "require": ["tests"]},
        checks={"tests": "test -d src"},
    )
    library.append(SEARCH, "\n")

    refusal = library.commit("-a", check=False).stderr
    assert "nothing in NEWS changed with it" in refusal and "Run `edikt-git verify`" in refusal
    library.edikt("verify")
    library.commit("-a")


def test_a_commit_refused_by_a_pattern_starts_no_command(library, tmp_path):
    check = {"run": f"touch {tmp_path}/ran", "auto": True}
    ruled(library, NO_PRINT, {"id": "all", "require": ["t"]}, checks={"t": check}, on_commit="verify")
    library.append(FEES, "print(1)\n")
    library.mark(1)

    assert library.commit("-a", check=False).returncode == 1
    assert not (tmp_path / "ran").exists()


def test_a_new_sidecars_failure_warns_and_compiled_output_blocks_until_overridden(library):
    library.append(INV, "  - {text: Fees are logged., verify: 'false'}\n")
    assert "warning:" in library.commit("-a").stderr

    library.append(f"{TOPICS}/catalog.md", "\n")
    assert "(INV-001:d02)" in library.commit("-a", check=False).stderr
    library.edikt("override", "INV-001:d02", "--reason", "Logging lands next week")
    assert "Logging lands next week" in library.commit("-a").stderr


def test_compiled_files_that_left_their_manifest_get_a_warning(library):
    library.write(f"{TOPICS}/manifest.yaml", f"surfaces: [{{path: {TOPICS}/catalog.md, sha256: abc}}]\n")
    library.git("add", "-A")

    assert "catalog.md:1: no longer matches manifest.yaml" in library.commit().stderr


def test_a_malformed_topic_file_blocks_only_the_commit_that_touches_it(library):
    library.write(f"{TOPICS}/broken.md", "# No frontmatter\n")
    library.git("add", "-A")
    assert library.edikt("gate", check=False).returncode == 2

    library.save()
    library.append(FEES, "\n")
    assert f"warning: {TOPICS}/broken.md:1" in library.commit("-a").stderr


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("forbid: '(?<=a)b'", "bad pattern"),
        ("forbid_ast: 'eval($$$'", "bad pattern"),
        ("require: [test]", "git.checks does not define"),
        ("paths: [a]", "needs forbid:"),
        ("forbid: a, posture: loud", "not one of"),
    ],
)
def test_a_bad_rule_is_a_config_error_at_load(empty, rule, cause):
    empty.write(CONFIG, f"git:\n  rules:\n    - {{id: bad, {rule}}}\n")
    empty.git("add", "-A")

    done = empty.edikt("gate", check=False)

    assert done.returncode == 2
    assert f"{CONFIG}:3: " in done.stdout and cause in done.stdout


def test_sarif(library):
    ruled(library, NO_PRINT).write("src/a b.py", "\nprint(1)\n")
    library.git("add", "-A")

    log = json.loads(library.edikt("gate", "--format", "sarif", check=False).stdout)

    ((result,),) = (run["results"] for run in log["runs"])
    assert (log["version"], result["ruleId"], result["level"]) == ("2.1.0", "no-print", "error")
    place = {"artifactLocation": {"uri": "src/a%20b.py"}, "region": {"startLine": 2}}
    assert result["locations"] == [{"physicalLocation": place}]


def verify_diff(project, *arguments, **options):
    lines = project.edikt("verify-diff", *arguments, **options).stdout.splitlines()
    summary = json.loads(lines[-1])
    return lines, {t["topic"]: json.loads(project.read(t["report"])) for t in summary.get("topics", ())}


def test_verify_diff_reports_each_topic_and_never_gates(library):
    library.append(FEES, "RATE = float(1)\n")
    library.append(SEARCH, "\n")
    library.save()

    _, reports = verify_diff(library)

    (failure,) = reports["money"]["verdicts"]
    assert (failure["directive_id"], failure["status"]) == ("INV-001.directive[0]", "FAIL")
    assert failure["evidence"] == [{"file": FEES, "line_range": "7"}]
    assert [verdict["status"] for verdict in reports["catalog"]["verdicts"]] == ["NEEDS_REVIEW"] * 2


@pytest.mark.parametrize("change", ["adds", "deletes"])
def test_verify_diff_cites_the_change_where_the_check_names_no_line(library, change):
    library.append(INV, "  - {text: Fees are logged., verify: exit 1}\n")
    library.save()
    library.append(FEES, "A = 1\nB = 2\n") if change == "adds" else library.write(FEES, "")
    library.save()

    (failure,) = [v for v in verify_diff(library)[1]["money"]["verdicts"] if v["status"] == "FAIL"]

    assert failure["evidence"] == [{"file": FEES, "line_range": "7" if change == "adds" else "1"}]


def test_verify_diff_starts_where_the_branches_parted(library):
    library.append(FEES, "RATE = float(1)\n")
    library.save()
    library.git("branch", "side")
    library.replace(FEES, "float(1)", "1")
    library.save()
    library.git("checkout", "-q", "side")
    library.append(SEARCH, "\n")
    library.save()

    assert list(verify_diff(library, "main..HEAD")[1]) == ["catalog"]


def test_verify_diff_runs_nothing_of_a_branch_that_is_not_checked_out_unless_told(library, tmp_path):
    ran = tmp_path / "ran"
    library.git("checkout", "-qb", "theirs")
    library.configure(setup=f"echo setup >>{ran}", judge={"command": f"echo judge >>{ran}"})
    library.append(INV, f"  - {{text: Fees are logged., verify: 'echo verify >>{ran}'}}\n")
    library.append(FEES, "\n")
    library.append(SEARCH, "\n")
    library.save()
    library.git("checkout", "-q", "main")

    verdicts = [v for report in verify_diff(library, "main..theirs")[1].values() for v in report["verdicts"]]
    assert {(v["status"], "not part of HEAD" in v["rationale"]) for v in verdicts} == {("NEEDS_REVIEW", True)}
    assert not ran.exists()

    verify_diff(library, "main..theirs", env={"EDIKT_VERIFY_TRUST": "1"})
    assert set(ran.read_text().split()) == {"setup", "judge", "verify"}


def test_under_edikts_block_mode_only_an_approved_project_runs_commands(library, tmp_path):
    block = {"EDIKT_VERIFY_TRUST_MODE": "Block", "EDIKT_HOME": str(tmp_path)}
    library.append(FEES, "\n")
    library.save()
    assert verify_diff(library, env=block)[1]["money"]["verdicts"][0]["status"] == "NEEDS_REVIEW"
    for command in (("verify", "all"), ("gate", "HEAD~1..HEAD", "--rerun")):
        refusal = library.edikt(*command, env=block, check=False)
        assert (refusal.returncode, "EDIKT_VERIFY_TRUST=1" in refusal.stderr) == (4, True)

    library.write(tmp_path / "state/trusted-roots.json", json.dumps({str(library.path.resolve()): {}}))
    library.append(FEES, "\n")  # So that it runs in the private checkout.
    assert verify_diff(library, env=block)[1]["money"]["verdicts"][0]["status"] == "PASS"


@pytest.mark.parametrize("stub", ["", "1"])
def test_verify_diff_fits_the_schema(sample, shared, stub):
    sample.append(FEES, "RATE = float(1)\n")
    sample.save()

    _, reports = verify_diff(sample, env={"EDIKT_VERIFIER_STUB": stub})

    assert set(reports) == {"lending", "privacy"}
    for report in reports.values():
        jsonschema.validate(report, json.loads((shared / "schemas/governance-verdict.schema.json").read_text()))


def test_verify_diff_skips_word_for_word(library):
    library.write("src/loans/logo.png", b"\x89PNG\0")
    library.save()
    assert verify_diff(library)[0] == ['{"status":"skipped","reason":"empty diff"}']

    library.write(f"{TOPICS}/Bad_Name.md", "---\npaths: ['**']\n---\n- A rule.\n")
    library.write(f"{TOPICS}/broken.md", "---\npaths: {a: b}\n---\n")
    library.append(SEARCH, "\n")
    library.save()
    lines, reports = verify_diff(library)
    assert lines[:2] == [
        '{"topic":"Bad_Name","status":"skipped","reason":"topic name fails allowlist"}',
        '{"topic":"broken","status":"skipped","reason":"malformed paths frontmatter"}',
    ]
    assert list(reports) == ["catalog"]

    library.remove(".claude")
    library.save()
    assert verify_diff(library)[0] == ['{"status":"skipped","reason":"no compiled governance"}']


def test_verify_diff_gives_git_the_users_spelling_and_refuses_the_rest(library):
    library.git("tag", "Before")
    library.append(SEARCH, "\n")
    library.save()

    assert list(verify_diff(library, " Before..HEAD ")[1]) == ["catalog"]
    for bad in ("before..HEAD", "HEAD", "a;b..HEAD", "$(x)..HEAD"):
        assert library.edikt("verify-diff", bad, check=False).returncode == 3


def test_the_stub_is_loud_and_yields_no_evidence(library):
    library.append(FEES, "RATE = float(1)\n")
    library.save()

    done = library.edikt("verify-diff", env={"EDIKT_VERIFIER_STUB": "1"})

    assert "STUB" in done.stderr and "gov-verify/STUB-money-" in done.stdout
    assert library.json("gate", "HEAD~1..HEAD", env={"EDIKT_VERIFIER_STUB": "1"})["verdict"] == "refuse"


def test_a_rule_about_trackers_sees_their_text(empty):
    check = {"run": "! grep -r FIXME specs", "auto": True}
    empty.write("specs/001-a/tasks.md", "- [ ] T001 Begin\n")
    ruled(empty, {"id": "lint", "paths": ["specs/**"], "require": ["lint"]}, checks={"lint": check})

    for line, status in (("- [ ] T002 Go on\n", "PASS"), ("- [ ] T003 FIXME\n", "FAIL")):
        empty.append("specs/001-a/tasks.md", line)
        assert findings(empty)[0][1] == status


@pytest.fixture
def newsworthy(empty):
    empty.write("code", "1\n2\n3\n4\n5\n")
    ruled(empty, {"id": "news", "paths": ["code"], "also_change": ["news/*"]}).edikt("install")
    empty.git("branch", "side")
    empty.replace("code", "1", "one")
    empty.write("news/one", "")
    empty.save()
    return empty


def test_a_clean_merge_owes_no_other_change(newsworthy):
    newsworthy.git("checkout", "-q", "side")
    newsworthy.replace("code", "5", "five")
    newsworthy.write("news/five", "")
    newsworthy.save()

    newsworthy.git("merge", "-q", "--no-commit", "main")

    assert newsworthy.commit().stderr == ""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows the hook that git is amending")
def test_an_amend_is_judged_as_the_commit_it_becomes(newsworthy):
    newsworthy.replace("code", "2", "two")

    assert newsworthy.commit("-a", check=False).returncode == 1
    newsworthy.commit("-a", "--amend")


def test_a_rule_that_names_a_directive_which_is_gone_is_remarked_on_and_still_applies(library):
    library.configure(
        rules=[{"id": "no-print", "directive": "ADR-999", "paths": ["src/**"], "forbid": "print"}]
    )
    library.save()
    library.append("src/catalog/search.py", "print(1)\n")

    refusal = library.commit("-a", check=False)

    assert refusal.returncode == 1 and "names the directive ADR-999, which is not in force" in refusal.stderr
