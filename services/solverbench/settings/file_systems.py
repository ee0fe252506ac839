"""What the kernel says of the file system that holds a folder."""

import os
from dataclasses import dataclass
from pathlib import Path

IN_MEMORY = ("tmpfs", "ramfs")
# Only one kernel can have these mounted. Any other kind is handled as shared, which is slower but never wrong.
OF_ONE_MACHINE = (
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "jfs", "overlay", "ecryptfs"),
    *("vfat", "exfat", "ntfs3", "fuseblk", *IN_MEMORY),
)


@dataclass(frozen=True)
class FileSystem:
    kind: str  # as `findmnt` names it, such as ext4, nfs4, lustre or fuse.sshfs
    options: frozenset[str]

    @property
    def may_be_shared(self) -> bool:
        """Whether other machines may have the same files open."""
        return bool(self.kind) and self.kind not in OF_ONE_MACHINE

    @property
    def shares_locks(self) -> bool:
        """Whether the mount says that a POSIX lock taken here holds on every machine."""
        if self.kind in ("nfs", "nfs4"):
            return "local_lock=none" in self.options and "nolock" not in self.options
        if self.kind == "lustre":
            return "flock" in self.options
        return self.kind in ("gpfs", "ceph")


def file_system_of(folder: Path) -> FileSystem:
    """Of the folder, or of where it would be made. The kind is empty where there is no /proc to ask."""
    nearest = next(one for one in (folder.absolute(), *folder.absolute().parents) if os.path.exists(one))
    try:
        mount_id = _mount_id(nearest)
        mounts = Path("/proc/self/mountinfo").read_text(encoding="utf-8", errors="replace").split("\n")
    except OSError:
        return FileSystem("", frozenset())
    for line in mounts:
        of_mount, _, of_file_system = line.partition(" - ")
        if of_mount.split(" ")[0] == mount_id:
            kind, _, options = of_file_system.split(" ", 2)
            return FileSystem(kind, frozenset(f"{of_mount.split(' ')[5]},{options}".split(",")))
    return FileSystem("", frozenset())


def _mount_id(folder: Path) -> str | None:
    descriptor = os.open(folder, getattr(os, "O_PATH", os.O_RDONLY))
    try:
        facts = Path(f"/proc/self/fdinfo/{descriptor}").read_text(encoding="ascii").splitlines()
    finally:
        os.close(descriptor)
    return next((fact.split()[1] for fact in facts if fact.startswith("mnt_id:")), None)
