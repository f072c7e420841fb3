"""The shape of the program: what may import what, and how little a new kind of check takes."""

import ast
import shutil
from graphlib import TopologicalSorter
from importlib import import_module

import pytest
from team import TASKS
from team import dev as dev

from edikt_git.kinds import KINDS, WITNESSES

from conftest import CONFIG, ROOT
from scratch import Scratch

SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("edikt_git/**/*.py")
}
BREAKS_THE_RULES = """
check.kind == Mode(repo.git(killpg, Namespace))
contract = need.id == "tests" and replace(demand, subject=Subject())
header = "@@"
"""
TOY = """
from edikt_git.model import Result

def run(demands, at, context):
    for demand in demands:
        yield demand, Result("pass" if context.repo.lookup(at.tree, demand.check.run) else "fail", "absent")
"""


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (n if (n := f"{node.module}.{a.name}") in SOURCES else node.module for a in node.names)


def test_no_import_goes_in_a_circle_even_inside_a_function():
    graph = {name: set(imports(path)) & SOURCES.keys() for name, path in SOURCES.items()}

    assert len(list(TopologicalSorter(graph).static_order())) == len(SOURCES)


def test_few_imports_stand_inside_functions():
    """Each hides a dependency from the reader, so it must save the commit hook some time."""
    inner = {
        (name, node.lineno)
        for name, path in SOURCES.items()
        for function in ast.walk(ast.parse(path.read_text()))
        if isinstance(function, ast.FunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.Import | ast.ImportFrom)
    }

    assert 0 < len(inner) <= 25


def test_the_source_keeps_this_repositorys_own_rules(empty):
    for path in [ROOT / CONFIG, *SOURCES.values()]:
        empty.write(path.relative_to(ROOT), path.read_bytes())
    empty.git("add", "-A")
    empty.edikt("gate", "--tree")

    empty.append("edikt_git/gate/decide.py", BREAKS_THE_RULES)
    broken = {finding["rule"] for finding in empty.json("gate", "--tree")["findings"] if finding["blocks"]}
    assert len(broken) == 10


@pytest.mark.parametrize("kind", KINDS | WITNESSES)
def test_each_kinds_module_has_what_its_row_promises(kind):
    row = (KINDS | WITNESSES)[kind]
    promised = {"run": row.key, "look": row.screens or not row.key, "beside": row.last}
    module = import_module(f"edikt_git.checks.{row.module}")

    assert all(hasattr(module, name) for name, needed in promised.items() if needed)


def test_a_new_kind_is_one_module_one_row_and_one_config_field(dev, tmp_path):
    copy = Scratch(shutil.copytree(ROOT / "edikt_git", tmp_path / "copy/edikt_git"), dev.env)
    copy.write("checks/toy.py", TOY)
    copy.replace("kinds.py", "KINDS = {", 'KINDS = {"exists": Kind("command", "toy", "content"),')
    copy.replace(
        "policy/config.py", "    auto: bool = False", "    auto: bool = False\n    exists: bool = False"
    )
    dev.env = dev.env | {"PYTHONPATH": str(copy.path.parent)}
    dev.configure(checks={"guide": {"run": "GUIDE", "exists": True}}, claims=[{"require": ["guide"]}])
    dev.save()
    dev.git("push", "-q")
    dev.tick("T1")
    assert "absent" in dev.edikt("verify", check=False).stdout
    assert dev.commit("-a", check=False).returncode == 1

    dev.write("GUIDE", "")
    dev.save()
    assert dev.git("push", check=False).returncode == 1
    dev.edikt("verify", "--since", "origin/main")
    dev.git("push", "-q")

    (claim,) = dev.json("audit", "HEAD")["claims"]
    assert (claim["file"], claim["status"], claim["checks"][0]["type"]) == (TASKS, "proven", "exists")
