"""What each format reads as an item, and as done."""

import json

import pytest

from edikt_git.documents import decode
from edikt_git.errors import MalformedError
from edikt_git.git.repo import Repo
from edikt_git.policy import config_reader
from edikt_git.policy.config import folders
from edikt_git.trackers.formats import Tracker, formats
from edikt_git.trackers.read import MAX_REMEMBERED, Memo, parse, read_tree

from conftest import ROOT

USUAL = formats(folders({}), ())
TASKS = "openspec/changes/fees/tasks.md"
PLAN = "docs/plans/PLAN-fees.md"
BMAD = "_bmad-output/implementation-artifacts"
TASK = "backlog/tasks/task-7 - Cap-the-fee.md"

# Path to text, and each item as (id, title, line, done).
SAMPLES = {
    "specs/001-fees/tasks.md": (
        "# Tasks\n\n- [X] T001 [P] [US1] Cap the fee\n- [ ] T002 Send reminders\n- [P] can run in parallel\n"
        "- [x] **T003a**: Waive fees\n- [x] [T004] Log payments\n\n### T005 [X]: Print receipts\n",
        [("T001", "Cap the fee", 3, True), ("T002", "Send reminders", 4, False),
         ("T003a", "Waive fees", 6, True), ("T004", "Log payments", 7, True),
         ("T005", "Print receipts", 9, True)],
    ),
    ".kiro/specs/fees/tasks.md": (
        "- [-] 1. Fees\n  - [x] 1.1 Cap the fee\n    - _Requirements: 1.2_\n  - [ ]* 1.2 Test the cap\n"
        "  - [x]* 1.3 Test rounding\n- [~] 2. Reminders\n",
        [("1", "Fees", 1, False), ("1.1", "Cap the fee", 2, True), ("1.2", "Test the cap", 4, False),
         ("1.3", "Test rounding", 5, True), ("2", "Reminders", 6, False)],
    ),
    TASKS: (
        "## 1. Fees\n- [x] 1.1 Cap the fee\n      at ten days\n* [ ] Send reminders\n- [x](http://a.test) link",
        [("1.1", "Cap the fee at ten days", 2, True), ("send-reminders", "Send reminders", 4, False)],
    ),
    f"{BMAD}/sprint-status.yaml": (
        "story_location: {project-root}/docs\n"
        "development_status:\n  epic-1: in-progress\n  1-1-fee-cap: done # merged\n"
        "  1-2-reminders: review\n  epic-1-retrospective: optional\n",
        [("epic-1", "epic-1", 3, False), ("1-1-fee-cap", "fee-cap", 4, True),
         ("1-2-reminders", "reminders", 5, False), ("epic-1-retrospective", "epic-1-retrospective", 6, False)],
    ),
    f"{BMAD}/1-1-fee-cap.md": (
        "# Story 1.1: Fee cap\n\nStatus: review\n\n## Tasks\n\n- [x] Task 1: Cap the fee\n  - [ ] 1.1: Round\n",
        [("1-1-fee-cap", "Fee cap", 3, False), ("1", "Cap the fee", 7, True), ("1.1", "Round", 8, False)],
    ),
    f"{BMAD}/spec-waivers.md": (
        "---\ntitle: Waivers\nstatus: 'done'\n---\n\nStaff may waive a fee.\n",
        [("spec-waivers", "Waivers", 3, True)],
    ),
    "docs/sprint-artifacts/2-1-receipts.md": (
        "# Receipts\n\n## Status\n\n**Done**\n", [("2-1-receipts", "Receipts", 5, True)],
    ),
    TASK: (
        "---\nid: task-7\ntitle: 'Fees: cap them'\nstatus: \"Done\"\nassignee: @dev\nlabels: [a, b]\n---\n\n"
        "## Acceptance Criteria\n- [x] #1 It is capped\n- [ ] #2 It is rounded\n",
        [("task-7", "Fees: cap them", 4, True)],
    ),
    ".taskmaster/tasks/tasks.json": (
        '{"master": {"tasks": [\n{"id": 1, "title": "Fees", "status": "pending", "subtasks": [\n'
        '{"id": 1, "title": "Cap", "status": "done"}]},\n{"id": "2", "title": "Fax",'
        ' "status": "cancelled"}]},\n'
        '"web": {"tasks": [{"id": 1, "title": "Form", "status": "completed"}], "metadata": {}}}\n',
        [("1", "Fees", 2, False), ("1.1", "Cap", 3, True), ("2", "Fax", 4, False), ("web:1", "Form", 5, True)],
    ),
    "tasks/tasks.json": (
        '{"tasks": [{"id": 1, "title": "Fees", "status": "done"}]}', [("1", "Fees", 1, True)],
    ),
    "scripts/ralph/prd.json": (
        '{"branchName": "ralph/fees", "meta": {"status": "done"}, "userStories": [\n'
        '{"id": "US-001", "title": "Cap the fee",\n"passes": true},\n'
        '{"id": "US-002", "title": "Remind", "passes": false, "status": "done"}]}\n',
        [("US-001", "Cap the fee", 3, True), ("US-002", "Remind", 4, False)],
    ),
    "feature_list.json": (
        '[\n{"description": "Fees are capped", "steps": ["Return late"], "passes": true},\n'
        '{"description": "Reminders go out", "passes": false}\n]\n',
        [("fees-are-capped", "Fees are capped", 2, True), ("reminders-go-out", "Reminders go out", 3, False)],
    ),
    "app/feature_list.json": (
        '{"rules": {"status": ["passing"]}, "features": [\n{"id": 1, "title": "Cap", "status": "passing"},\n'
        '{"id": 2, "name": "Remind", "status": "not_started"}]}\n',
        [("1", "Cap", 2, True), ("2", "Remind", 3, False)],
    ),
    ".beads/issues.jsonl": (
        '{"id": "ln-2a4", "title": "Fees", "status": "in_progress"}\n\n'
        '{"id": "ln-2a4.1", "title": "Cap", "status": "closed"}\n'
        '{"id": "ln-9", "title": "Fax", "status": "tombstone"}\n',
        [("ln-2a4", "Fees", 1, False), ("ln-2a4.1", "Cap", 3, True), ("ln-9", "Fax", 4, False)],
    ),
    PLAN: (
        "| Phase | Status | Updated |\n|---|---|---|\n| 1 | done | - |\n| 2a | pending | done |\n\n"
        "## Phase 1: Fee rule\n- [x] AC-1.1: It is capped\n- [ ] Tell staff\n",
        [("1", "Fee rule", 3, True), ("2a", "", 4, False), ("AC-1.1", "It is capped", 7, True),
         ("tell-staff", "Tell staff", 8, False)],
    ),
    "docs/plans/PLAN-fees-criteria.yaml": (
        "phases:\n  - phase: 1\n    criteria:\n      - id: AC-1.1\n        text: Capped\n        status: pass\n"
        "      - {id: AC-1.2, text: Rounded, status: fail}\n",
        [("AC-1.1", "Capped", 6, True), ("AC-1.2", "Rounded", 7, False)],
    ),
    "docs/product/prds/PRD-001-fees.yaml": (
        "id: PRD-001\ntitle: Fees\nstatus: superseded\nrequirements:\n"
        "  - {id: FR-001, text: Cap it, status: shipped}\n",
        [("PRD-001", "Fees", 3, False), ("PRD-001", "Fees", 3, True), ("FR-001", "Cap it", 5, True)],
    ),
    "docs/product/specs/SPEC-001-fees/spec.yaml": (
        "id: SPEC-001\ntitle: Fees\nstatus: shipped\n", [("SPEC-001", "Fees", 3, True)],
    ),
    "docs/product/specs/SPEC-001-fees/spec.md": (
        "- [x] SAC-001 Capped\n- [x] Reviewed\n", [("SAC-001", "Capped", 1, True)],
    ),
    "docs/guidelines/fees.edikt.yaml": (
        "verification:\n  - text: Cents\n    passes: true\n", [("cents", "Cents", 3, True)],
    ),
}  # fmt: skip


def items(path, text, known=USUAL):
    return parse(decode(text.encode(), path), path, known.of(path))


def rows(path, text, known=USUAL):
    return [(item.id, item.title, item.line, item.done) for item in items(path, text, known)]


def described(entry):
    config = config_reader.parse(f"git:\n  trackers:\n    - {entry}\n", ".edikt/config.yaml")
    return formats(config.folders, config.git.trackers)


@pytest.mark.parametrize("path", SAMPLES)
def test_each_format_is_read_at_its_usual_path_however_it_was_saved(path):
    text, expected = SAMPLES[path]

    assert rows(path, text) == expected
    assert rows(path, "\ufeff" + text.replace("\n", "\r\n")) == expected
    assert rows(path, text.replace("\n", "  \n")) == expected
    assert rows(path, text.rstrip()) == expected


@pytest.mark.parametrize(
    "path",
    [
        "README.md", "TODO.md", ".github/pull_request_template.md", "specs/001-fees/checklists/ux.md",
        "specs/001-fees/plan.md", ".specify/templates/tasks-template.md", "backlog/docs/guide.md",
        "backlog/drafts/draft-1.md", "docs/plans/verdicts/PLAN-fees.md", "openspec/changes/fees/proposal.md",
    ],
)  # fmt: skip
def test_ordinary_markdown_is_no_tracker(path):
    assert USUAL.of(path) is None


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("```\n- [x] Example\n```\n- [x] Real\n", ["Real"]),
        ("~~~md\n- [x] Example\n~~~\n- [x] Real\n", ["Real"]),
        ("````\n```\n- [x] Example\n```\n````\n- [x] Real\n", ["Real"]),
        ("- [x] Real\n  ```\n  - [x] Example\n  ```\n", ["Real"]),
        ("```\n- [x] Real\n", ["Real"]),
        ("```\n- [x] Real\n```sh\n- [x] Example\n```\n", ["Real"]),
        ("- [x] One\n  ```\n- [x] Two\n  ```\n", ["One", "Two"]),
        ("<!-- As in:\n- [x] Example\n-->\n- \\[x\\] Real\n", ["Real"]),
        ("<!-- unclosed\n- [x] Real\n", ["Real"]),
        ("```\n<!--\n```\n- [x] Real\n<!-- a -->\n", ["Real"]),
        ("```a``` is inline\n- [x] Real\n```\n", ["Real"]),
    ],
)
def test_only_a_closed_fence_or_comment_hides_a_box(text, titles):
    assert [item.title for item in items(TASKS, text)] == titles


def test_repeated_ids_and_titles_get_names_of_their_own():
    text = "- [x] 1.1 Cap\n- [ ] 1.1 Round\n- [ ] Run tests\n- [ ] Run tests\n"

    assert [item.id for item in items(TASKS, text)] == ["1.1", "1.1-2", "run-tests", "run-tests-2"]


def test_a_story_without_a_status_keeps_its_boxes():
    assert [item.done for item in items(f"{BMAD}/1-1-cap.md", "- [x] Cap the fee\n")] == [False, True]
    assert not items(f"{BMAD}/deferred-work.md", "- [x] Cap the fee\n")


@pytest.mark.parametrize(
    ("status", "done"),
    [
        *((word, True) for word in ("done", "Done", "**DONE**", "`done`", "done (overrides: 1)", "pass")),
        *((word, True) for word in ("passed", "completed — see notes", "✅", "✅ done", "~~stuck~~ done")),
        *((word, False) for word in ("pending", "not started", "-", "", "in_progress", "not done")),
        *((word, False) for word in ("skipped", "✅ skipped", "cancelled", "~~done~~", "blocked (2 done)")),
        *((word, False) for word in ("✅ ready-for-dev", "Ready for Review ✓", "✅ not done", "✅ won't fix")),
        *((word, True) for word in ("✅ review complete", "merged ✅")),
    ],
)
def test_a_phase_is_done_by_the_first_words_of_its_status(status, done):
    assert [item.done for item in items(PLAN, f"| Phase | Status |\n|-|-|\n| 1 | {status} |\n")] == [done]


@pytest.mark.parametrize(
    "text",
    [
        "| Phase | Theme | Status | Updated |\n|-|-|-|-|\n| 11b | Fees | done | - |\n",
        "Phase | Task | Status\n--- | --- | ---\n11b | Fees | done\n",
        "| **Phase** | **STATUS** |\n|:-:|:-:|\n| 11b. Fees | done |\n",
        "| Phase | Status |\n|-|-|\n| Phase 11B: Fees | done |\n\n| Phase | Model |\n|-|-|\n| 3 | done |\n",
        "## Phase 11b: Fees\n\n**Result:** completed 2026-03-01\n",
        "| Phase | Status |\n|-|-|\n| 11b | pending |\n\n## Phase 11b: Fees\n\n**Result:** done\n",
    ],
)
def test_shapes_of_a_plan(text):
    assert [(item.id, item.title, item.done) for item in items(PLAN, text)] == [("11b", "Fees", True)]


@pytest.mark.parametrize(
    ("text", "verify", "witness"),
    [
        ("- [x] Cap it verify: `pytest -k cap`\n", ("pytest -k cap",), ()),
        ("- [x] Cap it (witness: `exists:a.py`)\n", (), ("exists:a.py",)),
        (
            "- [x] Cap it\n  verify: `a`\n  - **verify:** `b`\n\n  witness: `clean:src`\n",
            ("a", "b"),
            ("clean:src",),
        ),
        ("- [x] Cap it\n\t- Verify: `a  'b'`\n", ("a  'b'",), ()),
        ("- [x] Cap it verify: `` test `id -u` ``\n", ("test `id -u`",), ()),
        ("- [x] Cap it\n\nverify: `a`\n", (), ()),
        ("- [x] Cap it\n  - Verify: `fee()` returns cents\n", (), ()),
        ("- [x] Cap it\n  - [ ] Child verify: `a`\n", (), ()),
        ("- [x] Cap it\n  - [ ] Child\n  - verify: `a`\n", ("a",), ()),
    ],
)
def test_a_box_carries_its_own_checks(text, verify, witness):
    item = items(TASKS, text)[0]

    assert (item.title, item.verify, item.witness) == ("Cap it", verify, witness)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("feature_list.json", '[{"passes": true, "verify": ["a", "b"], "witness": "clean:src"}]'),
        (TASK, "---\nstatus: Done\nverify: a\nwitness: clean:src\n---\n- [x] #1 Capped verify: `b`\n"),
        (TASK, "---\nstatus: Done\nverify:\n  - a\n  - b\nwitness: [clean:src]\n---\n"),
        (
            PLAN,
            "| Phase | Status | Proof |\n|-|-|-|\n| 1 | done | verify: `a` verify: `b` witness: `clean:src` |",
        ),
        (PLAN, "| Phase | Status |\n|-|-|\n| 1 | done verify: `a` verify: `b` witness: `clean:src` |"),
        (
            f"{BMAD}/sprint-status.yaml",
            "development_status:\n  a: {status: done, verify: [a, b], witness: 'clean:src'}",
        ),
    ],
)
def test_other_items_carry_the_same_checks(path, text):
    [item] = items(path, text)

    assert (item.done, item.verify, item.witness) == (True, ("a", "b"), ("clean:src",))


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ("format: checklist, done: [v]", "- [v] 1. Cap\n- [ ] 2. Remind\n"),
        ("format: table", "Work\n\n| ID | Title | Status |\n|-|-|-|\n| 1 | Cap | ✅ |\n| 2 | Remind |\n"),
        (
            "format: table, id: No., title: What, status: State, done: [live]",
            "| State | Who | What | No. |\n|-|-|-|-|\n| Live | a | Cap | 1 |\n| done | b | Remind | 2 |\n",
        ),
        (
            "format: yaml, items: [sprints.*.work], id: key, title: what, status: state, done: [in production]",
            "sprints:\n- work:\n  - {key: 1, what: Cap, state: In-Production}\n"
            "  - {key: 2, what: Remind, state: in}",
        ),
        ("format: yaml", "1: {title: Cap, status: done}\n2: {title: Remind, status: skipped}\n"),
        (
            "format: json, status: ok",
            '[{"id": 1, "title": "Cap", "OK": true}, {"id": 2, "name": "Remind", "ok": null}]',
        ),
        (
            "format: jsonl",
            '{"id": 1, "title": "Cap", "status": "done"}\n{"id": 2, "title": "Remind", "status": ""}',
        ),
        (
            "format: json",
            '[{"id": 1.0, "title": "Cap", "status": "done"}, {"id": 2.0, "title": "Remind", "status": ""}]',
        ),
        ("format: kiro", "- [x] 1. Cap\n- [ ] 2. Remind\n"),
        (
            "format: taskmaster, done: [review]",
            '{"tasks": [{"id": 1, "title": "Cap", "status": "review"},'
            ' {"id": 2, "title": "Remind", "status": "done"}]}',
        ),
    ],
)
def test_a_tracker_described_in_the_config(entry, text):
    found = items("work/list", text, described(f"{{paths: [work/*], {entry}}}"))

    assert [(item.id, item.title, item.done) for item in found] == [("1", "Cap", True), ("2", "Remind", False)]


@pytest.mark.parametrize("first", ["pending", "done"])
def test_a_phase_in_two_tables_loses_no_check(first):
    text = f"| Phase | Status |\n|-|-|\n| 1 | {first} verify: `a` |\n\n"
    text += "| Phase | Status | Proof |\n|-|-|-|\n| 1 | done | verify: `a` verify: `b` witness: `clean:src` |\n"

    [phase] = items(PLAN, text)

    assert (phase.done, phase.verify) == (True, ("a", "b"))
    assert [written for written, _ in phase.not_run] == ["clean:src"]
    assert (phase.keyed_verify, phase.witness) == (("a",), ())  # Stored approvals hash these.


def test_a_described_page_and_a_built_in_format_with_other_words():
    pages = described("{format: markdown, paths: [tickets/*.md], status: state, done: [closed]}")
    backlog = described("{format: backlog, done: [Released]}")

    assert rows("tickets/7.md", "# Cap\n\n**State:** closed\n", pages) == [("7", "Cap", 3, True)]
    assert items(TASK, "---\nstatus: Released\n---\n", backlog)[0].done
    assert not items(TASK, "---\nstatus: Done\n---\n", backlog)[0].done


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{format: yaml}", "needs `paths`"),
        ("{format: checklist, paths: [a.md], status: state}", "`status` means nothing"),
        ("{format: checklist, paths: [a.md], done: [done]}", "single characters"),
        ("{format: json, paths: [a.json], done: [' ']}", "empty value"),
    ],
)
def test_a_description_that_cannot_work_is_refused(entry, cause):
    with pytest.raises(MalformedError, match=cause):
        described(entry)


def test_every_config_in_the_manual_parses():
    blocks = [part.partition("```")[0] for part in (ROOT / "docs/trackers.md").read_text().split("```yaml\n")]
    configs = [config_reader.parse(block, "trackers.md") for block in blocks if block.startswith("git:")]

    assert any(config.git.trackers for config in configs)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 30))
OWN = formats(
    folders({}),
    (
        Tracker("yaml", ("work.yaml",), ("work",)),
        Tracker("json", ("work.json",)),
        Tracker("table", ("work.md",)),
    ),
)


@pytest.mark.parametrize(
    ("path", "text", "line", "cause"),
    [
        ("prd.json", '{"userStories": [\n{"passes": true,}]}', 2, "not valid JSON"),
        ("prd.json", '{"phases": [{"work": [\n{"passes": true}]}]}', 2, "set `items`"),
        ("prd.json", '{"userStories": "none"}', 1, "single value"),
        ("feature_list.json", '[\n{"passes": [true]}]', 2, "one word"),
        ("feature_list.json", '[{"passes": true, "verify": {"run": "a"}}]', 1, "must be text"),
        ("feature_list.json", "[" * 101 + "]" * 101, 1, "100 levels"),
        ("feature_list.json", "[" * 100_000, 1, "100 levels"),
        (".beads/issues.jsonl", "{}\n<<<<<<< HEAD\n", 2, "conflict markers"),
        (TASK, "---\n<<<<<<< a\nstatus: Done\n=======\nstatus: To Do\n>>>>>>> b\n---\n", 2, "conflict markers"),
        (TASKS, "version https://git-lfs.github.com/spec/v1\nsize 9\n", 1, "Git LFS pointer"),
        (f"{BMAD}/sprint-status.yaml", "a: {b}/c\ndevelopment_status:\n  a: b: c\n", 3, "not valid YAML"),
        (TASK, "---\nid: 1\ntitle: Fees: cap\nstatus: Done\n---\n", 3, "not valid YAML"),
        (TASK, "---\nstatus: To Do\nstatus: Done\n---\n", 3, "already on line 2"),
        (TASK, "---\nstatus: Done\n\n# Cap\n", 1, "no closing"),
        (TASK, "---\nstatus:Done\n---\n", 2, "not `key: value` lines"),
        (TASK, "---\n- status: Done\n---\n", 2, "not `key: value` lines"),
        (TASKS, "- [x] Cap\n".encode("utf-16-le").decode(), 1, "UTF-8"),
        ("docs/product/prds/PRD-001.yaml", "id: a\nrequirements: none\n", 2, "must be a list"),
        ("work.yaml", "tasks: []\n", 1, "has no `work`"),
        ("work.yaml", "work: " + "[" * 101 + "]" * 101, 1, "100 levels"),
        ("work.yaml", BOMB, 18, "1,000,000 nodes"),
        ("work.json", '{"tasks": [\n{"status": "done"}]}', 2, "set `items`"),
        ("work.md", "# Work\n\n| ID | State |\n|-|-|\n| 1 | done |\n", 3, "no table has a `status` column"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_names_its_file_line_and_cause(path, text, line, cause):
    with pytest.raises(MalformedError, match=cause) as caught:
        items(path, text, OWN)

    assert (caught.value.problem.file, caught.value.problem.line) == (path, line)


def test_a_tree_is_read_past_files_that_are_broken_huge_or_links(empty):
    empty.write("feature_list.json", json.dumps([{"description": "Cap", "passes": True}]))
    empty.write("prd.json", "{")
    empty.write("specs/1/tasks.md", "- [x] Cap\n" + " " * (16 << 20))
    empty.write(TASKS, "- [ ] Remind\n")
    (empty.path / "specs/2").mkdir()
    (empty.path / "specs/2/tasks.md").symlink_to("- [x] Link")
    commit = empty.save()

    with Repo(str(empty.path)) as repo:
        found, problems = read_tree(repo, USUAL, repo.tree(commit))

    assert [item.name for item in found] == ["feature_list.json#cap", f"{TASKS}#remind"]
    assert [problem.file for problem in problems] == ["prd.json", "specs/1/tasks.md"]
    assert "16 MB" in problems[1].cause


def test_other_spellings_of_the_same_letters_read_alike():
    [composed], [decomposed] = (items(TASKS, f"- [x] Caf{e} fees") for e in ("\xe9", "e\u0301"))

    assert composed.id == decomposed.id == "café-fees"
    assert items(TASK, "---\nstatus: ｄｏｎｅ\n---\n")[0].done
    assert items(f"{BMAD}/1-1-cap.md", "#\xa0Story\xa01.1:\xa0Fee\xa0cap\n")[0].title == "Fee cap"


def test_a_long_audit_forgets_the_versions_that_it_read_first():
    memo, half = Memo(), items(TASKS, "- [ ] Cap\n") * (MAX_REMEMBERED // 2 - 1)

    for version in ("first", "second", "third"):
        memo.keep(version, half)

    assert list(memo) == ["second", "third"]
