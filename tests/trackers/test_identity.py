"""Which changes are claims, on real repositories."""

import json

import pytest
from test_trackers import BMAD, PLAN, TASKS, USUAL

from edikt_git.git.diffs import committed
from edikt_git.git.repo import Repo
from edikt_git.trackers.claims import compare

ARCHIVED = "openspec/changes/archive/2026-03-01-fees/tasks.md"
OTHER = "openspec/changes/holds/tasks.md"
CAP, REMIND = "Cap the late fee at ten days", "Send reminder emails to borrowers"
LIST = f"- [x] 1.1 {CAP}\n- [ ] 1.2 {REMIND}\n"
BOTH = LIST.replace("[ ]", "[x]")
NEITHER = LIST.replace("[x]", "[ ]")


def compared(scratch):
    with Repo(str(scratch.path)) as repo:
        return compare(repo, USUAL, committed(repo, scratch.rev()))


def commit(scratch, files):
    """The titles claimed by a commit that writes these files and removes those given as None."""
    for path, text in files.items():
        scratch.remove(path) if text is None else scratch.write(path, text)
    scratch.save()
    return [claim.item.title for claim in compared(scratch).claims]


def prd(branch, *stories):
    entries = [{"id": f"US-{n}", "title": t, "passes": done} for n, (t, done) in enumerate(stories, 1)]
    return json.dumps({"branchName": branch, "userStories": entries}, indent=1)


def task(id, title, status="Done"):
    return f"---\nid: {id}\ntitle: {title}\nstatus: {status}\n---\n"


CHANGES = {
    "ticked": ({TASKS: BOTH}, [REMIND]),
    "born done": ({TASKS: LIST + "- [x] 1.3 Print receipts\n"}, ["Print receipts"]),
    "reopened": ({TASKS: NEITHER}, []),
    "deleted": ({TASKS: None}, []),
    "archived": ({TASKS: None, ARCHIVED: LIST}, []),
    "copied to the archive": ({ARCHIVED: LIST}, []),
    "ticked while archived": ({TASKS: None, ARCHIVED: BOTH}, [REMIND]),
    "ticked only in the archive's copy": ({ARCHIVED: BOTH}, [REMIND]),
    "feature renamed": ({TASKS: None, OTHER: LIST}, []),
    "ticked while the feature is renamed": ({TASKS: None, OTHER: BOTH}, [REMIND]),
    "moved to another tool": ({TASKS: None, "specs/001-fees/tasks.md": LIST.replace("1.", "T00")}, []),
    "item moved to another feature": ({TASKS: f"- [ ] {REMIND}\n", OTHER: f"- [x] {CAP}\n"}, []),
    "copied under a new feature": ({OTHER: LIST}, [CAP]),
    "copied within the file": ({TASKS: LIST + f"- [x] 1.3 {CAP}\n"}, [CAP]),
    "renumbered": ({TASKS: f"- [ ] 1.1 {REMIND}\n- [x] 1.2 {CAP}\n"}, []),
    "ticks stay while titles swap": ({TASKS: f"- [x] 1.1 {REMIND}\n- [ ] 1.2 {CAP}\n"}, [REMIND]),
    "reworded": ({TASKS: LIST.replace("at ten days", "after two weeks")}, []),
    "reworded and renumbered": ({TASKS: LIST.replace("1.1 Cap the", "4.2 Cap every")}, []),
    "annotated": ({TASKS: LIST.replace("days", "days ✅ (see fees.py) verify: `true`")}, []),
    "struck out": ({TASKS: LIST.replace(f"1.1 {CAP}", f"~~1.1 {CAP}~~")}, []),
    "rewrapped": ({TASKS: LIST.replace(" fee at", "\r\n  `fee` at").replace("- [x]", "* [X]")}, []),
    "ticked while reworded": ({TASKS: BOTH.replace(" to borrowers", "")}, ["Send reminder emails"]),
    "id reused": ({TASKS: LIST.replace(CAP, "Print receipts at the desk")}, ["Print receipts at the desk"]),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_to_a_checklist(empty, name):
    files, expected = CHANGES[name]

    assert commit(empty, {TASKS: LIST}) == [CAP]
    assert commit(empty, files) == expected


def test_an_item_reopened_and_done_again_is_claimed_again(empty):
    assert [commit(empty, {TASKS: text}) for text in (LIST, NEITHER, LIST)] == [[CAP], [], [CAP]]
    [claim] = compared(empty).claims
    assert (claim.was.done, claim.item.line, claim.commit) == (False, 1, empty.rev())


def test_one_shared_title_does_not_make_a_new_feature_a_renamed_one(empty):
    commit(empty, {TASKS: LIST + "- [x] Run the tests\n"})

    holds = "- [ ] Queue holds\n- [ ] Expire holds\n- [x] Run the tests\n"
    assert commit(empty, {TASKS: None, OTHER: holds}) == ["Run the tests"]


def test_a_tick_that_moves_between_namesakes_is_a_claim(empty):
    commit(empty, {TASKS: "- [x] 1.9 Run the tests\n- [ ] 2.9 Run the tests\n"})

    assert commit(empty, {TASKS: "- [ ] 1.9 Run the tests\n- [x] 2.9 Run the tests\n"}) == ["Run the tests"]


def test_titles_without_spaces_can_be_reworded(empty):
    commit(empty, {TASKS: "- [x] 1.1 为逾期费用设置十天上限\n- [x] 1.2 向借阅者发送提醒邮件\n"})

    assert commit(empty, {TASKS: "- [x] 1.1 为图书逾期费用设置两周的上限\n- [x] 1.2 在前台打印收据\n"}) == [
        "在前台打印收据"
    ]


def test_ralph_reuses_ids_for_each_feature(empty):
    fees = prd("fees", (CAP, True), ("Run the tests", True))
    commit(empty, {"prd.json": fees})

    assert commit(empty, {"prd.json": fees.replace('"fees"', '"late-fees"')}) == []
    assert commit(empty, {"prd.json": fees}) == []
    assert commit(empty, {"prd.json": prd("holds", ("Queue", True), ("Run the tests", True))}) == [
        "Queue",
        "Run the tests",
    ]
    assert commit(empty, {"archive/2026-03-01-fees/prd.json": fees}) == []
    assert commit(empty, {"archive/2026-03-02-fax/prd.json": prd("fax", (CAP, True))}) == [CAP]


def test_backlog_files_and_ids_renamed_in_bulk(empty):
    old = {f"backlog/tasks/task-{n}.md": task(f"task-{n}", f"Shelve aisle {n}") for n in range(500)}
    new = {f"backlog/completed/ln-{n}.md": task(f"LN-{n}", f"'Shelve aisle {n}'") for n in range(501)}
    commit(empty, old)

    assert commit(empty, dict.fromkeys(old) | new) == ["Shelve aisle 500"]


def test_a_moved_file_is_claimed_under_its_new_path(empty):
    commit(empty, {TASKS: LIST})
    commit(empty, {TASKS: None, ARCHIVED: LIST})

    assert {(was.file, item.file) for was, item in compared(empty).pairs} == {(TASKS, ARCHIVED)}


def test_bmad_stories_renumbered(empty):
    def files(a, b):
        story = f"# Story {a}.{b}: Login\n\nStatus: done\n\n- [x] Task 1: Hash passwords\n"
        sprint = f"development_status:\n  {a}-{b}-login: done\n"
        return {f"{BMAD}/{a}-{b}-login.md": story, f"{BMAD}/sprint-status.yaml": sprint}

    assert len(commit(empty, files(1, 2))) == 3
    assert commit(empty, dict.fromkeys(files(1, 2)) | files(3, 4)) == []


def test_a_phase_without_a_title_goes_by_its_number(empty):
    table = "| Phase | Status |\n|-|-|\n| 1 | {} |\n| 2 | {} |\n"
    commit(empty, {PLAN: table.format("done", "pending")})

    assert commit(empty, {PLAN: table.format("✅", "pending") + "\n## Phase 1: Fees\n"}) == []
    commit(empty, {PLAN: table.format("pending", "done")})
    assert [claim.item.id for claim in compared(empty).claims] == ["2"]


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged", "expected"),
    [
        (LIST, LIST, BOTH, BOTH, []),
        (NEITHER, LIST, f"- [x] 1.2 {REMIND}\n", BOTH, []),
        ("", "", BOTH, BOTH, []),
        (LIST, LIST, LIST, BOTH, [REMIND]),
        (LIST, LIST, LIST, LIST + "- [x] Print receipts\n", ["Print receipts"]),
        (LIST, NEITHER, LIST, LIST, [CAP]),
        (LIST, LIST, NEITHER, LIST, [CAP]),
        (LIST, NEITHER, BOTH, BOTH, [CAP]),
        (LIST, NEITHER, LIST, NEITHER, []),
    ],
)
def test_a_merge_claims_new_ticks_and_ticks_that_a_side_had_reopened(
    empty, base, ours, theirs, merged, expected
):
    commit(empty, {TASKS: base})
    empty.git("switch", "-qc", "side")
    commit(empty, {TASKS: theirs, "side": ""})
    empty.git("switch", "-q", "main")
    commit(empty, {TASKS: ours, "main": ""})
    empty.git("merge", "--no-commit", "-s", "ours", "side")

    assert commit(empty, {TASKS: merged}) == expected


def test_a_merge_of_a_tick_with_an_archiving_claims_nothing(empty):
    commit(empty, {TASKS: LIST})
    empty.git("switch", "-qc", "side")
    commit(empty, {TASKS: BOTH})
    empty.git("switch", "-q", "main")
    commit(empty, {TASKS: None, ARCHIVED: LIST})
    empty.git("merge", "--no-commit", "-s", "ours", "side")

    assert commit(empty, {ARCHIVED: BOTH}) == []


@pytest.mark.parametrize(
    "broken",
    [
        [{"prd.json": "{"}],
        [{"prd.json": "{"}, {"other": ""}, {"prd.json": "{{"}],
        [{"prd.json": None, "ralph/prd.json": "{"}],
        [{"prd.json": "{"}, {"prd.json": None, "ralph/prd.json": "{"}],
    ],
)
def test_breaking_a_file_hides_no_claim_and_invents_none(empty, broken):
    commit(empty, {"prd.json": prd("fees", (CAP, True), (REMIND, False))})
    for files in broken:
        assert commit(empty, files) == []
    [problem] = compared(empty).problems

    assert (problem.line, problem.commit) == (1, empty.rev())
    assert commit(empty, {problem.file: prd("fees", (CAP, True), (REMIND, True))}) == [REMIND]
    assert compared(empty).problems == ()


def test_a_file_that_was_never_readable_claims_all_that_is_done(empty):
    commit(empty, {"prd.json": "{"})

    assert commit(empty, {"prd.json": prd("fees", (CAP, True))}) == [CAP]
