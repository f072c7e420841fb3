import shutil
import subprocess

import pytest
import team
from team import POLICY, TASKS, script

from edikt_git.evidence.signatures import why_unusable

dev = team.dev
pytestmark = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")

SIGNERS = ".edikt/allowed_signers"
ROLES = {"evidence": ["ci@example.com"], "approvals": ["lead@example.com"]}


def key_line(member, name):
    """Make a key if need be. Returns its line for the allowed-signers file."""
    if not (key := member.path.parent / f"{name} key").exists():
        member.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key)
    return f"{name}@example.com {key.with_suffix('.pub').read_text().strip()}\n"


def become(member, name, key=None):
    key_line(member, key or name)
    member.git("config", "gpg.format", "ssh")
    member.git("config", "user.email", f"{name}@example.com")
    member.git("config", "user.signingKey", member.path.parent / f"{key or name} key")


@pytest.fixture
def signed(dev):
    """At v2, ci may sign evidence and lead approvals. The file is saved as Windows would."""
    dev.configure(**POLICY, signers=ROLES)
    dev.write(SIGNERS, ("\ufeff" + key_line(dev, "ci") + key_line(dev, "lead")).replace("\n", "\r\n"))
    dev.save()
    dev.git("tag", "v2")
    return dev


def assurances(member, *args):
    return {c["id"]: (c["status"], c["assurance"]) for c in member.json("audit", *args)["claims"]}


def test_what_ci_signs_is_trusted_in_a_fresh_clone(signed):
    signed.claim("T1")
    signed.git("push", "--tags", "origin", "main")
    assert assurances(signed) == {"T1": ("proven", "recorded")}
    unsigned = signed.edikt("audit", "--signed", check=False)
    assert unsigned.returncode == 1 and "no trusted key signed its evidence" in unsigned.stdout

    ci = signed.join("ci")
    become(ci, "ci")
    ci.edikt("audit", "--rerun", "--sign")
    ci.edikt("sync")
    manager = signed.join("manager")
    manager.edikt("sync")

    assert assurances(manager, "--signed") == assurances(manager) == {"T1": ("proven", "signed")}
    manager.edikt("gate", "v2..HEAD", "--signed")


def test_a_gate_that_signs_a_range_notes_its_results(signed):
    signed.sneak("T1")
    become(signed, "ci")

    signed.edikt("gate", "v2..HEAD", "--rerun", "--sign")
    signed.forget_pending()

    assert assurances(signed, "--signed") == {"T1": ("proven", "signed")}


def test_an_altered_record_counts_for_nothing(signed):
    become(signed, "ci")
    signed.write("src/fees.py", "CAP = 0\n")
    signed.sneak("T1")
    signed.edikt("audit", "--rerun", check=False)
    (record,) = signed.note()
    passing = record | {"outcome": "pass"}

    signed.add_note(passing, passing | {"id": "new", "supersedes": [record["id"]]}, passing | {"sig": "-\n-"})

    assert record["sig"] and assurances(signed, "--signed") == {"T1": ("failed", None)}


def test_a_signature_does_not_move_to_other_content(signed):
    become(signed, "ci")
    signed.claim("T1")
    (good,) = [line for line in signed.note() if line["type"] == "result"]
    become(signed, "dev")
    signed.write("src/more.py", "")
    signed.claim("T2")
    (mine,) = [line for line in signed.note() if line["type"] == "result"]

    signed.add_note(good | {"key": mine["key"]})

    assert assurances(signed, "--signed") == {"T1": ("proven", "signed"), "T2": ("unproven", None)}


@pytest.mark.parametrize(("name", "key"), [("lead", "lead"), ("ci", "stranger")])
def test_another_role_or_another_key_counts_for_nothing(signed, name, key):
    become(signed, name, key)
    signed.claim("T1", "--sign")

    assert signed.note()[0]["sig"] and signed.statuses("--signed") == {"T1": "unproven"}


def test_a_signature_made_for_git_itself_counts_for_nothing(signed):
    signed.claim("T1")
    line = signed.git("notes", "--ref", "edikt", "show").stdout.split("\n")[0]

    for namespace, status in (("git", "unproven"), ("edikt-git", "proven")):
        armoured = signed.run("ssh-keygen", "-Y", "sign", "-n", namespace, "-f", "../ci key", input=line).stdout
        signed.add_note(signed.note()[0] | {"sig": "".join(armoured.splitlines()[1:-1])})
        assert signed.statuses("--signed") == {"T1": status}


@pytest.mark.parametrize("commits", [1, 2])
def test_a_self_enrolled_key_counts_for_nothing(signed, commits):
    become(signed, "dev")
    signed.configure(**POLICY, signers=ROLES | {"evidence": ["ci@example.com", "dev@example.com"]})
    signed.append(SIGNERS, key_line(signed, "dev"))
    if commits == 2:
        signed.save()
    signed.claim("T1", "--sign")

    report = signed.json("audit", "--signed")

    assert report["totals"] == {"unproven": 1} and "signers changed" in report["notices"][0]
    assert signed.statuses("v2..HEAD", "--signed", command="gate") == {"T1": "unproven"}
    assert signed.statuses("HEAD~1..HEAD", "--signed") == {"T1": "proven" if commits == 2 else "unproven"}


def test_only_a_listed_person_can_waive(signed):
    signed.sneak("T1")
    waive = ("override", f"{TASKS}#T1", "--since", "v2", "--reason", "Checked at the desk", "--yes")
    become(signed, "ci")
    assert signed.edikt(*waive, check=False).returncode == 1
    assert signed.statuses() == {"T1": "unproven"}

    become(signed, "lead")
    signed.edikt(*waive)

    assert assurances(signed, "--signed") == {"T1": ("overridden", "signed")}


@pytest.mark.skipif(not shutil.which("ssh-agent"), reason="ssh-agent is not installed")
def test_a_key_that_only_an_agent_holds(signed, tmp_path_factory):
    become(signed, "ci")
    signed.git("config", "user.signingKey", "key::" + key_line(signed, "ci").partition(" ")[2].strip())
    socket = str(tmp_path_factory.mktemp("a") / "s")

    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            signed.env = signed.env | {"SSH_AUTH_SOCK": socket}
            signed.run("ssh-add", "../ci key")
            signed.claim("T1")
        finally:
            agent.terminate()

    assert assurances(signed, "--signed") == {"T1": ("proven", "signed")}


def test_a_password_manager_names_the_key_and_signs_with_it(signed):
    become(signed, "ci")
    signed.git("config", "--unset", "user.signingKey")
    signed.git("config", "gpg.ssh.defaultKeyCommand", "echo key::" + key_line(signed, "ci").partition(" ")[2])
    vault = signed.path.parent / "vault"
    script(vault, f'exec ssh-keygen "$1" "$2" "$3" "$4" -f \'{vault.with_name("ci key")}\' "$7"')
    signed.git("config", "gpg.ssh.program", vault)

    signed.claim("T1")

    assert assurances(signed, "--signed") == {"T1": ("proven", "signed")}


def test_a_line_for_another_namespace_is_named_with_its_repair():
    for options in ("", 'namespaces="git,edikt-git"', 'namespaces="*"', 'valid-after="20200101"'):
        assert not why_unusable(f'# a@b namespaces="git" old\na@b {options} ssh-ed25519 AAAA\n')

    said = why_unusable('\r\na@b cert-authority,Namespaces="git" ssh-ed25519 AAAA\r\n')

    assert said.startswith(f"{SIGNERS}:2:") and 'namespaces="git,edikt-git"' in said


def test_signing_without_a_usable_key_says_what_to_set(dev):
    dev.sneak("T1")
    assert "git config user.signingKey" in dev.edikt("audit", "--rerun", "--sign", check=False).stderr

    dev.git("config", "gpg.format", "ssh")
    dev.git("config", "user.signingKey", "~/absent")
    assert "cannot sign with" in dev.edikt("audit", "--rerun", "--sign", check=False).stderr
    assert dev.note() == []


def test_a_signed_run_does_not_vouch_for_work_that_was_taken_back(signed):
    become(signed, "ci")
    signed.append(TASKS, "- [ ] T4 Add the function `remind` to src/mail.py\n")
    signed.save()
    signed.write("src/mail.py", "def remind(loan):\n    return loan.borrower\n")
    signed.sneak("T4")
    signed.edikt("audit", "--rerun", "--sign")
    signed.edikt("audit", "--signed")

    signed.remove("src/mail.py")
    signed.save()

    signed.edikt("audit")
    refusal = signed.edikt("audit", "--signed", check=False)
    assert refusal.returncode == 1 and "src/mail.py" in refusal.stdout


@pytest.mark.parametrize(
    ("setting", "value", "said"),
    [
        ("program", "no-such-signer", "signatures need no-such-signer; see gpg.ssh in git's config"),
        ("program", "./src/fees.py", "./src/fees.py: Permission denied"),
        ("defaultKeyCommand", "no-such-vault -L", "signatures need no-such-vault; see gpg.ssh"),
        ("defaultKeyCommand", "echo 'unclosed", "gpg.ssh.defaultKeyCommand"),
        ("defaultKeyCommand", " ", "no SSH signing key"),
    ],
)
def test_a_signing_program_that_cannot_start_is_named(dev, setting, value, said):
    dev.git("config", "gpg.format", "ssh")
    dev.git("config", f"gpg.ssh.{setting}", value)
    if setting == "program":
        dev.git("config", "user.signingKey", "key")

    refusal = dev.edikt("verify", "T1", "--sign", check=False)

    assert refusal.returncode == 2 and said in refusal.stderr
