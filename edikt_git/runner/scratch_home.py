"""A HOME that holds the user's toolchains and caches, and none of their data."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from edikt_git import files
from edikt_git.runner.copies import copy_file, link_each_file

# Each variable, and the folder in HOME that it stands for when it is not set.
FOLDERS = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
# A folder is linked, so that its cache is reused. A file is copied, so that the user's settings cannot change.
TOOLCHAINS = {
    "git": ".gitconfig .config/git/config .config/git/ignore",
    "version managers": ".asdf .asdfrc .tool-versions .local/share/mise .local/state/mise .cache/mise "
    ".config/mise/config.toml .proto .sdkman .nix-profile .cache/nix",
    "python": ".pyenv .local/share/uv .local/share/pypoetry .local/share/hatch .local/share/pdm "
    ".local/share/virtualenvs .cache/pip .cache/uv .cache/pypoetry .cache/pdm .cache/pre-commit "
    ".pip/pip.conf .config/pip/pip.conf .config/uv/uv.toml "
    ".config/pypoetry/config.toml .config/pypoetry/auth.toml .condarc .conda .pixi "
    "Library/Caches/pip Library/Caches/pypoetry",
    "node": ".npm .npmrc .nvm .volta .nodenv .yarn .yarnrc .yarnrc.yml .bun .bunfig.toml .deno .pnpm-store "
    ".local/share/pnpm .local/share/fnm .config/pnpm/rc .cache/pnpm .cache/yarn .cache/node .cache/node-gyp "
    ".cache/deno .cache/ms-playwright .cache/puppeteer .cache/Cypress .cache/prisma Library/pnpm "
    "Library/Caches/Yarn Library/Caches/deno Library/Caches/ms-playwright Library/Caches/Cypress",
    "rust": ".cargo/registry .cargo/git .cargo/config .cargo/config.toml .cargo/credentials.toml .cargo/env "
    ".rustup .cache/sccache",
    "go": "go/pkg .goenv .cache/go-build .config/go/env Library/Caches/go-build",
    "jvm": ".m2 .gradle .ivy2 .sbt .jenv .konan .cache/coursier",
    "dotnet": ".dotnet .nuget .local/share/NuGet",
    "ruby": ".rbenv .rvm .gem .bundle .local/share/gem",
    "c": ".ccache .cache/ccache .conan2 .cache/bazelisk .cache/zig",
    "others": ".composer .cache/composer .pub-cache .mix .hex .cabal .stack .ghcup .julia .swiftpm",
}
# Programs are installed into these, or they hold models. Each file is linked, so that a run removes only links.
INSTALLED = ".local/lib Library/Python .cargo/bin go/bin .cache/huggingface .cache/torch"


@contextmanager
def scratch_home(home: str) -> Iterator[dict[str, str]]:
    """Make the HOME at that path, and yield the variables that point a program at it."""
    shutil.rmtree(home, ignore_errors=True)
    files.make_folder(home, 0o700)
    try:
        for path in " ".join(TOOLCHAINS.values()).split():
            _link_or_copy(_real_place(path), os.path.join(home, path))
        for path in INSTALLED.split():
            if os.path.isdir(source := _real_place(path)):
                link_each_file(source, os.path.join(home, path))
        # Java asks the password database for the home folder.
        java = f'{os.environ.get("JAVA_TOOL_OPTIONS", "")} -Duser.home="{home}"'.lstrip()
        env = {"HOME": home, "JAVA_TOOL_OPTIONS": java}
        env |= {name: os.path.join(home, folder) for name, folder in FOLDERS.items()}
        if "GIT_CONFIG_GLOBAL" in os.environ:
            env["GIT_CONFIG_GLOBAL"] = os.path.join(home, ".gitconfig")
        yield env
    finally:
        shutil.rmtree(home, ignore_errors=True)


def _real_place(path: str) -> str:
    for name, place in (*FOLDERS.items(), ("GIT_CONFIG_GLOBAL", ".gitconfig")):
        if os.environ.get(name) and f"{path}/".startswith(f"{place}/"):
            return os.environ[name] + path.removeprefix(place)
    return os.path.expanduser(f"~/{path}")


def _link_or_copy(source: str, target: str) -> None:
    if os.path.isdir(source):
        files.make_folder(os.path.dirname(target))
        os.symlink(source, target)
    elif os.path.isfile(source):
        files.make_folder(os.path.dirname(target))
        copy_file(source, target)
