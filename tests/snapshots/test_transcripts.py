"""The snapshots themselves: none is left over, and a mask hides no more than it must."""

import ast

import pytest
from fee_projects import fees as fees
from transcripts import SNAPSHOTS, UPDATE, Terminal, snapshot_path


def test_every_snapshot_belongs_to_a_test():
    used = set()
    for module in SNAPSHOTS.glob("test_*_output.py"):
        for node in ast.parse(module.read_text()).body:
            is_test = isinstance(node, ast.FunctionDef) and node.name.startswith("test_")
            if is_test and "terminal" in [argument.arg for argument in node.args.args]:
                used.add(snapshot_path(module.stem, node.name))

    assert set(SNAPSHOTS.rglob("*.txt")) - used == set()


def test_only_what_differs_between_runs_is_masked(fees, tmp_path):
    first, second = fees.save(), fees.save()
    terminal = Terminal(tmp_path / "unused.txt", tmp_path)
    kept = "2024-03-01T12:00:00Z 1234567 0123456789abcdef0123 3 claims"

    terminal.run(
        fees, f"echo {second[:10]} {first} {second} 0123456789abcdef 2031-01-02 0.25 s {fees.path} {kept}"
    )

    masked = f"<commit-1:10> <commit-2> <commit-1> <id-1> <today> <duration> s <tmp>/fees {kept}"
    assert terminal.entries == [f"$ echo {masked}\n[stdout]\n{masked}\n[exit 0]\n\n"]


@pytest.mark.skipif(UPDATE, reason="it would rewrite the snapshot that it compares with")
def test_another_exit_code_fails(fees, tmp_path):
    snapshot = tmp_path / "snapshot.txt"
    snapshot.write_text("$ false\n[exit 0]\n")
    terminal = Terminal(snapshot, tmp_path)
    terminal.run(fees, "false")

    with pytest.raises(pytest.fail.Exception, match=r"-\[exit 0\]\n\+\[exit 1\]"):
        terminal.assert_matches_snapshot()
