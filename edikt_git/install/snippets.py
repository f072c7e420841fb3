"""What to add to a hook framework's own config."""

import json
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution

PRE_COMMIT = """\
Add this to {file}, then run `pre-commit install`:
default_install_hook_types: [pre-commit, commit-msg, post-commit, pre-push]
repos:
  - repo: {url}
    rev: {rev}
    hooks:
      - id: edikt
      - id: edikt-message
      - id: edikt-record
      - id: edikt-push"""
PREK = """\
Add this to {file}, then run `prek install`:
default_install_hook_types = ["pre-commit", "commit-msg", "post-commit", "pre-push"]  # above any table

[[repos]]
repo = "{url}"
rev = "{rev}"
hooks = [{{id = "edikt"}}, {{id = "edikt-message"}}, {{id = "edikt-record"}}, {{id = "edikt-push"}}]"""
# lefthook skips a pre-push command, but not a script, where the checked-out branch has nothing to push.
LEFTHOOK = """\
Add these jobs to {file}, and run the commands below them:
pre-commit:
  jobs: [{{run: edikt-git hook pre-commit --framework}}]
commit-msg:
  jobs: [{{run: "edikt-git hook commit-msg --framework {{1}}"}}]
post-commit:
  jobs: [{{run: edikt-git hook post-commit --framework}}]
pre-push:
  jobs: [{{script: edikt, runner: sh, use_stdin: true}}]

mkdir -p .lefthook/pre-push
echo 'edikt-git hook pre-push "$@"' > .lefthook/pre-push/edikt
chmod +x .lefthook/pre-push/edikt
lefthook install"""
HUSKY = """\
Run this to add ours to {file}:
for name in pre-commit commit-msg post-commit pre-push; do
  printf '\\nedikt-git hook %s "$@"\\n' "$name" >> .husky/$name
done"""


def snippet(framework: str, file: str) -> list[str]:
    """An instruction, then the lines. They name the repository that this copy was installed from, if it was."""
    url, rev = "URL-OF-EDIKT-GIT", "TAG-OR-COMMIT"
    with suppress(PackageNotFoundError, KeyError, ValueError):
        origin = json.loads(distribution("edikt-git").read_text("direct_url.json") or "")
        url, rev = origin["url"], origin["vcs_info"]["commit_id"]
    template = {"pre-commit": PRE_COMMIT, "prek": PREK, "lefthook": LEFTHOOK, "husky": HUSKY}[framework]
    return template.format(file=file, url=url, rev=rev).split("\n")
