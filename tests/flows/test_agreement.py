"""Every way to a verdict gives a claim the same status. docs/decisions.md lists the exceptions too."""

import re

import pytest
from team import POLICY, TASKS, script
from team import dev as dev


def requiring(*names, **more):
    return POLICY | {"claims": [{"require": list(names)}]} | more


def verified(dev):
    dev.edikt("verify", check=False)


def edited(dev):
    verified(dev)
    dev.append("src/fees.py", "MORE = 1\n")


def broken(dev):
    dev.write("src/fees.py", "CAP = 0\n")
    verified(dev)


def signed_off(verb):
    return lambda dev: dev.edikt(verb, f"{TASKS}#T1", "--reason", "Seen")


def without_receipt(dev):
    verified(dev)
    dev.remove(".edikt/receipts")


def loosened(dev):
    dev.configure(**requiring("tests", checks={"tests": "true"}))
    broken(dev)


def nothing(dev):
    pass


AUTO = requiring("tests", checks={"tests": {"run": "true", "auto": True}})
# The policy, what is done after the tick, and the status.
SCENARIOS = {
    "no run": (POLICY, nothing, "unproven"),
    "a pass": (POLICY, verified, "proven"),
    "an edit after the run": (POLICY, edited, "stale"),
    "a failure": (POLICY, broken, "failed"),
    "a waiver": (POLICY, signed_off("override"), "overridden"),
    "an approval": (requiring("approval"), signed_off("approve"), "proven"),
    "a refuted witness": (requiring("committed:absent"), nothing, "failed"),
    "no receipt": (POLICY | {"receipts": True}, without_receipt, "unproven"),
    "a loosened check": (POLICY, loosened, "failed"),
    # The exceptions: pre-commit alone puts off missing evidence, and only some ways may run a check.
    "on_commit: warn": (POLICY | {"on_commit": "warn"}, nothing, "unproven"),
    "an auto check": (AUTO, nothing, "proven"),
}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_way_gives_one_status(dev, scenario):
    policy, act, status = SCENARIOS[scenario]
    passes = status in ("proven", "overridden")
    dev.configure(**policy)
    dev.save()
    dev.git("push", "-q", "--no-verify")
    script(dev.remote.path / "hooks/pre-receive", "exec edikt-git hook pre-receive")
    dev.tick("T1")
    act(dev)
    dev.git("add", "-A")

    staged, hook = dev.statuses(command="gate"), dev.edikt("hook", "pre-commit", check=False)
    commit = dev.save()
    dev.edikt("hook", "post-commit")
    later = [dev.statuses(*rest, command=c) for c, *rest in (("gate", "HEAD^..HEAD"), ("show",), ("audit",))]
    sent = dev.edikt("hook", "pre-push", input=f"main {commit} refs/heads/main {dev.rev('HEAD^')}", check=False)
    received = dev.git(
        "push", "--no-verify", "origin", "main", *["refs/notes/edikt"] * bool(dev.note()), check=False
    )

    assert [staged, *later] == [{"T1": status}] * 4
    assert (hook.returncode == 0) == (passes or scenario == "on_commit: warn")
    assert (sent.returncode == 0, received.returncode == 0) == (passes, passes)
    if scenario != "an edit after the run":  # The run on other content never left this clone.
        assert re.findall("   [✓✗!] .*", sent.stderr) == [
            m.rstrip() for m in re.findall("   [✓✗!] .*", received.stderr)
        ]
