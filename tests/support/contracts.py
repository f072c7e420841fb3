"""Small projects under a verification contract, for the tests of it."""

import io
import json
import shlex
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import cache
from hashlib import sha256
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from edikt_git.cli import main, parser

from scratch import Scratch

BUILT_ONCE = patch.object(parser, "build", cache(parser.build))  # It is a quarter of a short command.
CONTRACT = ".codex/verification.json"
STATE = ".codex/verification"
HUMAN, AUTHORIZATION = "AWAITING_HUMAN_APPROVAL", "AWAITING_AUTHORIZATION"
TRACKED = {"required": True, "target": "SHOP-12", "authorization": "ask"}
MEASURED = {"required": True, "checkId": "unit", "baseline": "baseline.json"}
UI = {"category": "ui", "execution": "real", "capabilities": ["real-browser", "screenshot"]}
dialects = pytest.mark.parametrize("dialect", ["older", "newer"])


def digest(text):
    return sha256(text.encode()).hexdigest()


def prints(**result):
    return f"echo {shlex.quote(json.dumps(result))}"


def check(id="unit", command="grep -q good app.txt", **more):
    return {"id": id, "category": "logic", "command": command} | more


def page(shot="shots/home.png", **changes):
    """A ui check. Its screenshot is a stand-in; the documented example takes a real one."""
    artifact = {"type": "screenshot", "path": shot, "sha256": digest("pixels"), "viewport": "800x600"}
    result = {
        "status": "passed",
        "capability": "real-browser",
        "criteria": {"page-works": {"status": "passed"}},
        "artifacts": [artifact | changes.pop("artifact", {})],
    }
    return check("page", f"mkdir -p shots; printf pixels > {shot}; {prints(**result | changes)}", **UI)


def changing_page():
    """A ui check whose screenshot differs on every run, as a real one does from machine to machine."""
    hashed = "import hashlib, sys; print(hashlib.sha256(sys.stdin.buffer.read()).hexdigest())"
    command = page()["command"].replace("printf pixels", "head -c 9 /dev/urandom")
    return page() | {
        "command": command.replace(digest("pixels"), f"'$(python3 -c '{hashed}' <shots/home.png)'")
    }


def document(*checks, dialect="older", **more):
    """One outcome for each check."""
    checks = list(checks) or [check()]
    outcomes = [{"id": f"{c['id']}-works", "statement": "It works.", "checks": [c["id"]]} for c in checks]
    promise = {"intent": "Make it good.", "outcomes": outcomes}
    if dialect == "newer":
        promise |= {"scope": {"inScope": ["app", "manual"], "outOfScope": ["billing"]}, "ambiguities": []}
        more = {"autonomy": "yolo"} | more
    promise |= more.pop("contract", {})
    return {"schemaVersion": 1, "project": "shop", "root": "..", "contract": promise, "checks": checks} | more


class Shop(Scratch):
    def agree(self, *checks, **more):
        self.write(CONTRACT, json.dumps(document(*checks, **more), indent=2))

    def begin(self, *checks, **more):
        """Commit a contract and, where its dialect asks for that, approve the plan."""
        self.agree(*checks, **more)
        self.save("Agree on the contract")
        if more.get("dialect") == "newer":
            assert self.state("plan approved") == "PLANNED"

    def contract(self, words):
        """`edikt-git contract WORDS` through `main`, which spares each call the start of an interpreter."""
        out, err = io.StringIO(), io.StringIO()
        with BUILT_ONCE, chdir(self.path), redirect_stdout(out), redirect_stderr(err):
            code = main(["contract", *shlex.split(words)])
        return SimpleNamespace(returncode=code, stdout=out.getvalue(), output=out.getvalue() + err.getvalue())

    def report(self, words="status"):
        done = self.contract(f"{words} --json")
        assert done.stdout, done.output
        return json.loads(done.stdout)

    def state(self, words="status"):
        return self.report(words)["state"]

    def refusal(self, words, code=1):
        done = self.contract(words)
        assert done.returncode == code, done.output
        return done.output

    def ledger(self, folder=STATE):
        return json.loads(self.read(f"{folder}/{json.loads(self.read(f'{folder}/latest.json'))['path']}"))


def new_shop(path, env):
    project = Shop.create(path, env)
    project.write("app.txt", "good\n")
    project.write(".gitignore", "shots/\n*.log\n")
    return project


@pytest.fixture
def shop(tmp_path, env):
    return new_shop(tmp_path / "my shóp", env)
