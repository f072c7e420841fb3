"""Signing records with the SSH key that git signs with."""

import os
import re
import shlex
import subprocess
from fnmatch import fnmatchcase
from functools import cache

from msgspec.structs import replace

from edikt_git import files
from edikt_git.documents import as_text
from edikt_git.errors import EdiktError
from edikt_git.git.repo import Repo
from edikt_git.model import Record, json_line

NAMESPACE, KEYGEN, LITERAL = "edikt-git", "ssh-keygen", ("key::", "ssh-")
ARMOUR = "-----BEGIN SSH SIGNATURE-----\n{}\n-----END SSH SIGNATURE-----\n"
NO_KEY = "no SSH signing key; run `git config gpg.format ssh` and `git config user.signingKey PATH`"


@cache
def signing_key(repo: Repo) -> str:
    """A path, or a public key whose private half an agent holds. git looks in the same places."""
    if repo.config("gpg.format") != "ssh":
        return ""
    if key := repo.config("user.signingKey", "--type=path"):
        return key
    try:
        command = shlex.split(repo.config("gpg.ssh.defaultKeyCommand") or "")
    except ValueError as error:
        raise EdiktError(f"cannot read gpg.ssh.defaultKeyCommand in git's config: {error}") from None
    key = os.fsdecode(_run(*command).stdout).partition("\n")[0] if command else ""
    return key if key.startswith(LITERAL) else ""


def _run(*command: str, input: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(command, input=input, capture_output=True)
    except FileNotFoundError:
        remedy = "install the OpenSSH client" if command[0] == KEYGEN else "see gpg.ssh in git's config"
        raise EdiktError(f"signatures need {command[0]}; {remedy}") from None


def sign(repo: Repo, record: Record) -> Record:
    """Call the signing program as git does, since a password manager's understands no other arguments."""
    if not (key := signing_key(repo)):
        raise EdiktError(NO_KEY)
    program = repo.config("gpg.ssh.program", "--type=path") or KEYGEN
    with files.scratch_folder() as folder:
        path = os.path.join(repo.root, key)
        if key.startswith(LITERAL):
            files.write(path := os.path.join(folder, "key.pub"), key.removeprefix("key::").encode(), 0o600)
        files.write(payload := os.path.join(folder, "record"), json_line(record))
        done = _run(program, "-Y", "sign", "-n", NAMESPACE, "-f", path, payload)
        if done.returncode or not os.path.exists(f"{payload}.sig"):
            said = as_text(done.stderr).strip() or f"{program} wrote no signature"
            raise EdiktError(f"cannot sign with {key}: {said}")
        return replace(record, sig="".join(as_text(files.read(f"{payload}.sig")).strip().splitlines()[1:-1]))


def why_unusable(keys: str) -> str:
    """What to mend where an allowed-signers line keeps its key from signing for us, as a copied one may."""
    for number, line in enumerate(keys.split("\n"), 1):
        found = re.match(r'(?i)\s*[^#\s]\S*\s+(?:\S+,)?namespaces="([^"]*)"', line)
        if found and not any(fnmatchcase(NAMESPACE, pattern) for pattern in found[1].split(",")):
            return (
                f".edikt/allowed_signers:{number}: this key may not sign in the namespace {NAMESPACE}. "
                f'Write namespaces="{found[1]},{NAMESPACE}" there, in a commit of its own.'
            )
    return ""


def signer(record: Record, keys: str, principals: tuple[str, ...]) -> str:
    """Which of these principals signed exactly this record, if any did."""
    ordered = tuple(sorted(principals, key=lambda principal: principal != record.by))
    return _signer(json_line(replace(record, sig="")), record.sig, keys, ordered) if record.sig and keys else ""


@cache
def _signer(payload: bytes, signature: str, keys: str, principals: tuple[str, ...]) -> str:
    with files.scratch_folder() as folder:
        files.write(allowed := os.path.join(folder, "allowed"), keys.encode())
        files.write(sig := os.path.join(folder, "sig"), ARMOUR.format(signature).encode())
        for principal in principals:
            options = ("-n", NAMESPACE, "-f", allowed, "-I", principal, "-s", sig)
            if not _run(KEYGEN, "-Y", "verify", *options, input=payload).returncode:
                return principal
    return ""
