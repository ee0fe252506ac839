"""A cluster's folder on a file system that other machines have too, as a home folder on a login node."""

from contextlib import ExitStack
from pathlib import Path

from solverbench.errors import InputError
from solverbench.settings.file_systems import file_system_of
from solverbench.settings.presence import NoLocks, Presence

LOCAL_FOLDER = "choose a folder on a local disk"
USERS = "users"


def guard_against_other_machines(folder: Path, stack: ExitStack) -> None:
    """Two servers on one database destroy it, and neither our lock nor Postgres's own is sure to reach that far."""
    found = file_system_of(folder / "postgres")
    if not (found.may_be_shared or (folder / USERS).is_dir()):
        return
    if found.kind.startswith("nfs") and "hard" not in found.options:
        raise InputError(
            f"{folder}: is on NFS that is mounted `soft`, where a pause of the network can damage a database; "
            f"{LOCAL_FOLDER}, or ask for it to be mounted `hard`"
        )
    try:
        presence = Presence(folder / USERS)
    except NoLocks as error:
        raise InputError(f"{folder}: cannot be locked: {error}; {LOCAL_FOLDER}") from None
    stack.callback(presence.close)
    if others := presence.others():
        raise InputError(
            f"{folder}: already served by {others[0].who}; stop that one, or choose another folder"
        )
