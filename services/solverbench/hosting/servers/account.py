"""Who the servers run as: the user, or an unprivileged account when the user is root."""

import os
import pwd
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solverbench.errors import SolverbenchError


@dataclass(frozen=True)
class Account:
    uid: int | None = None  # None: stay who we are
    gid: int | None = None

    @classmethod
    def for_servers(cls, data: Path) -> "Account":
        if os.geteuid() != 0:
            return cls()
        if data.exists() and (owner := data.stat()).st_uid != 0:
            return cls(owner.st_uid, owner.st_gid)
        for name in ("postgres", "nobody"):
            try:
                entry = pwd.getpwnam(name)
            except KeyError:
                continue
            return cls(entry.pw_uid, entry.pw_gid)
        raise SolverbenchError("Postgres does not run as root, and there is no account postgres or nobody")

    def options(self) -> dict[str, Any]:
        """For subprocess. The user's variables stay behind: they could hold PGPORT or a token."""
        env = {key: os.environ[key] for key in ("PATH", "LD_LIBRARY_PATH") if key in os.environ}
        options = {"cwd": "/", "env": env | {"LC_ALL": "C"}, "umask": 0o077}
        if self.uid is None:
            return options
        return options | {"user": self.uid, "group": self.gid, "extra_groups": []}

    def output(self, *command: str | Path) -> str | None:
        """What a program prints, or None if this account cannot run it."""
        try:
            done = subprocess.run(command, capture_output=True, text=True, **self.options())
        except OSError:
            return None
        return done.stdout if done.returncode == 0 else None

    def own(self, path: Path) -> None:
        if self.uid is not None and self.gid is not None:
            os.chown(path, self.uid, self.gid, follow_symlinks=False)


class Home:
    """A server's own folder.

    Root's folders are often closed to the servers' account, and are not ours to open. So a server inherits
    a descriptor of this one folder, and reaches its files through that.
    """

    def __init__(self, path: Path, account: Account) -> None:
        path.mkdir(mode=0o700, exist_ok=True)
        if path.stat().st_uid == 0 and account.uid is not None:  # new, or copied here by root
            for entry in [*path.rglob("*"), path]:
                account.own(entry)
        self.path = path
        self.account = account
        self._descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)

    def seen(self, name: str) -> str:
        """The path by which the server reaches one of its files."""
        return (
            str(self.path / name) if self.account.uid is None else f"/proc/self/fd/{self._descriptor}/{name}"
        )

    def write(self, name: str, text: str) -> str:
        path = self.path / name
        path.unlink(missing_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as file:
            file.write(text)
        self.account.own(path)
        return self.seen(name)

    def options(self) -> dict[str, Any]:
        return self.account.options() | {"pass_fds": [self._descriptor]}

    def close(self) -> None:
        os.close(self._descriptor)
