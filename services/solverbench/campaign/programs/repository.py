"""Reading a git repository. Nothing here changes its checkout, its index or its references."""

import fcntl
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urljoin

from solverbench.campaign import digests
from solverbench.errors import InputError
from solverbench.settings.folders import locked_cache

GIT_SECONDS = 1800
SUBMODULE_MODE = "160000"
URL = re.compile(r"[a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+:")
# A hook or `git bisect run` sets these for its own repository.
_OF_THE_CALLER = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


@dataclass(frozen=True)
class Repository:
    folder: Path  # the top of its working tree, or a bare repository
    is_bare: bool = False
    url: str | None = None  # if it is our own copy of another

    @classmethod
    def at(cls, place: str, beside: Path) -> Self:
        """The repository that holds a folder, or a copy of the one at a URL."""
        if URL.match(place):
            return cls._mirror(place)
        folder = beside / os.path.expanduser(place)
        if not folder.is_dir():
            raise InputError(f'"{place}" is neither a folder in {beside} nor a URL')
        try:
            if _git(folder, "rev-parse", "--is-bare-repository") == "true":
                return cls(folder, is_bare=True)
            return cls(Path(_git(folder, "rev-parse", "--show-toplevel")))
        except InputError as error:
            raise InputError(f"{os.path.abspath(folder)} is not in a git repository ({error})") from None

    @classmethod
    def _mirror(cls, url: str) -> Self:
        folder = locked_cache("repositories") / digests.of_value(url)[:24]
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (folder / "solverbench.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            _git(folder, "init", "--quiet", "--bare")
            references = (
                "+HEAD:refs/heads/HEAD-of-origin",
                "+refs/heads/*:refs/heads/*",
                "+refs/tags/*:refs/tags/*",
            )
            _git(folder, "fetch", "--quiet", "--", url, *references)
            _git(folder, "symbolic-ref", "HEAD", "refs/heads/HEAD-of-origin")
        return cls(folder, is_bare=True, url=url)

    def commit(self, revision: str) -> str:
        try:
            return self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        except InputError:
            raise InputError(
                f'"{revision}" is not a revision of {self._name}; give a commit, a branch or a tag that it has'
            ) from None

    def has(self, commit: str) -> bool:
        with suppress(InputError):
            return bool(self.commit(commit))
        return False

    def commits(self, first: str, last: str) -> list[str]:
        """Those of git's `first..last` on the main line, oldest first."""
        span = f"{self.commit(first)}..{self.commit(last)}"
        return self._ask("rev-list", "--first-parent", "--reverse", span).split()

    def subject(self, commit: str) -> str:
        return _printable(self._ask("log", "-1", "--no-show-signature", "--format=%s", commit))

    def uncommitted(self) -> list[str]:
        """The paths that differ from HEAD, and those that git neither tracks nor ignores."""
        lines = self._names("status", "--porcelain", "--no-renames", "--untracked-files=all")
        return [line[3:] for line in lines]

    def untracked(self) -> list[str]:
        return self._names("ls-files", "--others", "--exclude-standard")

    def tracked(self, index: Mapping[str, str] | None = None) -> Iterator[tuple[str, str | None]]:
        """Each path, with its commit if it is a submodule."""
        for line in self._names("ls-files", "--stage", env=index):
            facts, _, path = line.partition("\t")
            mode, content, _ = facts.split()
            yield path, content if mode == SUBMODULE_MODE else None

    def check_out(self, commit: str, target: Path) -> None:
        """With its submodules, as `git checkout` would write it."""
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="solverbench-") as scratch:
            index = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_WORK_TREE": str(target)}
            index["GIT_DIR"] = self._ask("rev-parse", "--absolute-git-dir")
            whole = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")
            _git(target, *whole, "read-tree", commit, env=index)
            _git(target, *whole, "checkout-index", "--all", env=index)
            submodules = [(path, pinned) for path, pinned in self.tracked(index) if pinned]
        for path, pinned in submodules:
            self.submodule(path, pinned, target).check_out(pinned, target / path)

    def submodule(self, path: str, commit: str, tree: Path) -> "Repository":
        """One that has the commit: the user's own copy if possible. `tree` holds the .gitmodules that names it."""
        own = self.folder / path
        if (own / ".git").exists() and (found := Repository(own)).has(commit):
            return found
        name, url = _declared(tree, path)
        kept = Path(self._ask("rev-parse", "--path-format=absolute", "--git-common-dir"), "modules", name)
        if kept.is_dir() and (found := Repository(kept, is_bare=True)).has(commit):
            return found
        if url.startswith(("./", "../")):
            url = self._beside_origin(url)
        found = Repository.at(url, self.folder)
        if not found.has(commit):
            raise InputError(f'the submodule "{path}" has no commit {commit[:12]}; fetch it')
        return found

    def _beside_origin(self, relative: str) -> str:
        origin = self.url or self._ask("config", "--default", str(self.folder), "remote.origin.url")
        if "://" in origin:
            scheme, _, rest = origin.partition("://")
            return scheme + urljoin(f"file://{rest.rstrip('/')}/", relative).removeprefix("file")
        host, colon, path = origin.rpartition(":")
        return host + colon + os.path.normpath(os.path.join(path, relative))

    @property
    def _name(self) -> str:
        return without_password(self.url) if self.url else str(self.folder)

    def _ask(self, *words: str) -> str:
        return _git(self.folder, *words)

    def _names(self, *words: str, env: Mapping[str, str] | None = None) -> list[str]:
        return _git(self.folder, *words, "-z", env=env).split("\0")[:-1]


def without_password(url: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]*@", "", url)


def _declared(tree: Path, path: str) -> tuple[str, str]:
    """A submodule's name and URL."""
    listing = ""
    if (tree / ".gitmodules").is_file():
        listing = _git(tree, "config", "--file", ".gitmodules", "--list", "-z")
    settings = dict(entry.partition("\n")[::2] for entry in listing.split("\0") if entry)
    for key, value in settings.items():
        section = key.removesuffix(".path")
        if key.endswith(".path") and value == path and f"{section}.url" in settings:
            return section.removeprefix("submodule."), settings[f"{section}.url"]
    raise InputError(f'.gitmodules gives no URL for the submodule "{path}"')


def _git(folder: Path, *words: str, env: Mapping[str, str] | None = None) -> str:
    ours = {name: value for name, value in os.environ.items() if name not in _OF_THE_CALLER}
    ours |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", **(env or {})}
    try:
        done = subprocess.run(
            ["git", *words],
            cwd=folder,
            env=ours,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=GIT_SECONDS,
        )
    except FileNotFoundError:
        raise InputError("git is not installed") from None
    except (subprocess.TimeoutExpired, ValueError) as error:
        raise InputError(f"git could not be run: {without_password(str(error))}") from None
    if done.returncode:
        said = os.fsdecode(done.stderr).strip().partition("\n")[0]
        raise InputError(f"git says: {without_password(_printable(said))}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)
