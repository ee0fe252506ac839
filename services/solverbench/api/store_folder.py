"""Where the store on this machine is, when the caller names none."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from solverbench.errors import InputError, argument
from solverbench.store import campaigns, upgrade
from solverbench.store.database import Database, Outage

DEFAULT_STORE = ".solverbench"
STORE_FILE = "store.sqlite"
DEEPEST = 3
MOST_FOLDERS = 2000


def for_campaign(file: Path, name: str) -> Path:
    """The store that last had this campaign, or else the one beside its file.

    0.1.0 kept the store in the current folder, so one that is there serves a file with none of its own.
    """
    beside, here = file.parent / DEFAULT_STORE, Path.cwd() / DEFAULT_STORE
    nearby = dict.fromkeys([beside, here, *(folder / DEFAULT_STORE for folder in file.parent.parents)])
    existing = [folder for folder in nearby if _is_store(folder)]
    if existing not in ([], [beside], [here]):
        touched = {folder: _last_touched(folder, name) for folder in existing}
        if any(touched.values()):
            return max(touched, key=touched.__getitem__)
    return here if here in existing and beside not in existing else beside


def nearest() -> Path:
    """For a command that is given no file: the store here, the only one below, or the nearest above."""
    here = Path(DEFAULT_STORE)
    if _is_store(here):
        return here
    below = list(_stores_below())
    if len(below) > 1:
        choices = " or ".join(f"{argument('store')} {folder}" for folder in below[:5])
        raise InputError(f"there are several stores below this folder; choose with {choices}")
    above = (folder / DEFAULT_STORE for folder in Path.cwd().parents)
    return below[0] if below else next(filter(_is_store, above), here)


def _stores_below() -> Iterator[Path]:
    level = [Path()]
    for _ in range(DEEPEST):
        level = [child for folder in level[:MOST_FOLDERS] for child in _subfolders(folder)]
        yield from filter(_is_store, (folder / DEFAULT_STORE for folder in level[:MOST_FOLDERS]))


def _subfolders(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        visible = (entry for entry in entries if not entry.name.startswith("."))
        return sorted(folder / entry.name for entry in visible if entry.is_dir(follow_symlinks=False))
    return []


def _is_store(folder: Path) -> bool:
    return os.path.isfile(folder / STORE_FILE)


def _last_touched(folder: Path, name: str) -> float:
    """The store is not brought up to date, since it may be another's."""
    with suppress(Outage), Database.embedded(folder / STORE_FILE) as db:
        return campaigns.last_touched(db, name) if upgrade.revision(db) else 0
    return 0
