"""Signing records with the SSH key that git signs with."""

import os
import subprocess
from functools import cache

from msgspec.structs import replace

from edikt_git import files
from edikt_git.errors import EdiktError
from edikt_git.git.repo import Repo
from edikt_git.model import Record, json_line

NAMESPACE = "edikt-git"
ARMOUR = "-----BEGIN SSH SIGNATURE-----\n{}\n-----END SSH SIGNATURE-----\n"
NO_KEY = "no SSH signing key; run `git config gpg.format ssh` and `git config user.signingKey PATH`"


@cache
def signing_key(repo: Repo) -> str:
    return repo.config("user.signingKey", "--type=path") if repo.config("gpg.format") == "ssh" else ""


def _keygen(*args: str, input: bytes) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["ssh-keygen", "-Y", *args, "-n", NAMESPACE], input=input, capture_output=True)
    except FileNotFoundError:
        raise EdiktError("signatures need ssh-keygen; install the OpenSSH client") from None


def sign(repo: Repo, record: Record) -> Record:
    if not (key := signing_key(repo)):
        raise EdiktError(NO_KEY)
    with files.scratch_folder() as folder:
        path = os.path.join(repo.root, key)
        if key.startswith(("key::", "ssh-")):  # A public key, whose private half an agent holds.
            files.write(path := os.path.join(folder, "key.pub"), key.removeprefix("key::").encode(), 0o600)
        done = _keygen("sign", "-f", path, input=json_line(record))
    if done.returncode:
        raise EdiktError(f"cannot sign with {key}: {done.stderr.decode(errors='replace').strip()}")
    return replace(record, sig="".join(done.stdout.decode().splitlines()[1:-1]))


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
            if not _keygen("verify", "-f", allowed, "-I", principal, "-s", sig, input=payload).returncode:
                return principal
    return ""
