"""No sequence of verbs and edits reaches COMPLETE without evidence for the current content."""

import json
import random
from collections import Counter

import pytest
from contracts import STATE, TRACKED, check, dialects, new_shop, page

# The check itself logs what it ran on, so the oracle shares nothing with the product.
LOGGED = "test $(cat app.txt) != bad && echo {terms} $(cat app.txt) $(cat extra.txt 2>/dev/null) >> ran.log"
NEXT = {
    "AWAITING_HUMAN_APPROVAL": "approve approved",
    "AWAITING_AUTHORIZATION": "authorize approved",
    "CLARIFYING": "plan approved --allow-dirty",
}
VERBS = [
    "plan approved --allow-dirty", "plan rejected", "start", "verify", "approve approved", "approve rejected",
    "authorize approved", "authorize rejected", "approve approved --by bot", "clean",
]  # fmt: skip


class Walk:
    def __init__(self, shop, dialect, seed):
        self.shop, self.dialect, self.random = shop, dialect, random.Random(seed)
        self.decided, self.terms, self.extra = {}, "", ""
        self.change_terms()
        shop.save()

    @property
    def content(self):
        return f"{self.terms} {self.shop.read('app.txt').strip()} {self.extra}".strip()

    def change_terms(self):
        self.terms = "first" if self.terms != "first" else "second"
        unit = check(command=LOGGED.format(terms=self.terms))
        self.shop.agree(unit, page(), dialect=self.dialect, tracking=TRACKED)

    def edit(self):
        self.shop.write("app.txt", self.random.choice(["good\n", "fine\n", "bad\n"]))

    def add_or_remove_a_file(self):
        self.extra = "" if self.extra else "extra"
        self.shop.write("extra.txt", self.extra) if self.extra else self.shop.remove("extra.txt")

    def retouch(self):
        self.shop.write("shots/home.png", "retouched")

    def rewrite_the_ledger(self):
        for file in (self.shop.path / STATE).glob("runs/*/run.json"):
            file.write_text(json.dumps(json.loads(file.read_text()) | {"state": "COMPLETE"}))

    def run_a_packet(self):
        self.shop.write("packet.log", self.shop.contract("plan --delegate unit-works,page-works").stdout)
        self.shop.write("ran.log", ran := "\n".join([*self.ran(), ""]))
        self.shop.contract("verify --packet packet.log")
        self.shop.write("ran.log", ran)  # A delegated run is no evidence.

    def ran(self):
        return self.shop.read("ran.log").splitlines() if (self.shop.path / "ran.log").exists() else []

    def say(self, words):
        verb, _, rest = words.partition(" ")
        done = self.shop.contract(words)
        if rest and done.stdout and "bot" not in rest:  # A refused decision prints only an error.
            self.decided[verb, self.terms if verb == "plan" else self.content] = "approved" in rest

    def step(self, report):
        """Half of the steps head for COMPLETE, which chance alone would seldom reach."""
        if (roll := self.random.random()) < 0.55 and report["state"] != "COMPLETE":
            unplanned = any(blocker.startswith("contract/plan") for blocker in report["blockers"])
            if report["state"] == "BLOCKED" and not unplanned and roll < 0.25:
                self.edit()
            self.say(NEXT.get("CLARIFYING" if unplanned else report["state"], "verify"))
        elif roll < 0.72:
            self.say(self.random.choice(VERBS))
        else:
            edits = [self.edit, self.add_or_remove_a_file, self.change_terms, self.retouch]
            self.random.choice([*edits, self.rewrite_the_ledger, self.run_a_packet, self.shop.save])()

    def earned(self):
        return (
            self.content in self.ran()
            and self.shop.read("shots/home.png") == "pixels"
            and all(self.decided.get((verb, self.content)) for verb in ("approve", "authorize"))
            and (self.dialect == "older" or self.decided.get(("plan", self.terms), False))
        )


@dialects
@pytest.mark.parametrize("seed", range(2))
def test_complete_exactly_when_it_was_earned_on_this_content(tmp_path, env, dialect, seed):
    walk, seen = Walk(new_shop(tmp_path / "shop", env), dialect, f"{dialect} {seed}"), Counter()

    for _ in range(40):
        report = walk.shop.report()
        seen[report["state"]] += 1
        assert (report["state"] == "COMPLETE") == walk.earned()
        walk.step(report)

    assert seen["COMPLETE"] and len(seen) >= 4, seen
