"""What git says of the folder that holds a campaign. Without git or a repository, it says nothing."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from solverbench.campaign.programs.naming import relative_path


def state(folder: Path) -> dict[str, Any] | None:
    if (commit := _ask(folder, "rev-parse", "HEAD")) is None:
        return None
    return {"commit": commit.strip(), "dirty": bool(_ask(folder, "status", "--porcelain", "-uno"))}


def ignored(folder: Path, shipped: Iterable[str]) -> set[str]:
    """Those of the shipped files that git ignores."""
    names = {_through_links(folder / relative_path(name)): name for name in shipped}
    if not names or (top := _ask(folder, "rev-parse", "--show-toplevel")) is None:
        return set()
    inside = [path for path in names if path.startswith(top.removesuffix("\n") + "/")]
    found = _ask(folder, "check-ignore", "--stdin", "-z", given="\0".join(inside)) or ""
    return {names[path] for path in found.split("\0") if path}


def _through_links(path: Path) -> str:
    """Git refuses a path that leads through a link."""
    return os.path.join(os.path.realpath(path.parent), path.name)


def _ask(folder: Path, *words: str, given: str = "") -> str | None:
    command = ["git", "--no-optional-locks", *words]
    try:
        done = subprocess.run(command, cwd=folder, input=os.fsencode(given), capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return os.fsdecode(done.stdout)
