"""The system calls that name a file, their numbers on each architecture, and the filter that stops at them."""

import struct
from typing import NamedTuple

Where = tuple[int | None, int | None]  # which arguments hold a folder's descriptor, and a path


class Call(NamedTuple):
    name: str
    x86_64: int
    aarch64: int | None
    action: str  # the method of the Watcher that answers it
    where: Where = (None, 0)
    flags: int | None = None  # which argument holds them
    target: Where = (None, 1)  # of a rename or a link


class Architecture(NamedTuple):
    audit: int  # AUDIT_ARCH_* of linux/audit.h
    seccomp: int  # the number of that call
    arguments: tuple[int, ...]  # their places among the registers of NT_PRSTATUS


ARCHITECTURES = {
    "x86_64": Architecture(0xC000003E, 317, (14, 13, 12, 7, 9)),
    "aarch64": Architecture(0xC00000B7, 277, (0, 1, 2, 3, 4)),
}

_AT: Where = (0, 1)
_DESCRIPTOR: Where = (0, None)

CALLS = (
    Call("openat", 257, 56, "open", _AT, flags=2),
    Call("newfstatat", 262, 79, "look", _AT, flags=3),
    Call("statx", 332, 291, "look", _AT, flags=2),
    Call("open", 2, None, "open", flags=1),
    Call("openat2", 437, 437, "open_how", _AT, flags=2),
    Call("stat", 4, None, "look"),
    Call("lstat", 6, None, "look"),
    Call("access", 21, None, "look"),
    Call("faccessat", 269, 48, "look", _AT),
    Call("faccessat2", 439, 439, "look", _AT),
    Call("execve", 59, 221, "execute"),
    Call("execveat", 322, 281, "execute", _AT),
    Call("getdents", 78, None, "list_folder", _DESCRIPTOR),
    Call("getdents64", 217, 61, "list_folder", _DESCRIPTOR),
    Call("readlink", 89, None, "read_link"),
    Call("readlinkat", 267, 78, "read_link", _AT),
    Call("chdir", 80, 49, "enter"),
    Call("creat", 85, None, "create"),
    Call("truncate", 76, 45, "modify"),
    Call("mkdir", 83, None, "make"),
    Call("mkdirat", 258, 34, "make", _AT),
    Call("mknod", 133, None, "make"),
    Call("mknodat", 259, 33, "make", _AT),
    Call("symlink", 88, None, "symlink", (None, 1)),
    Call("symlinkat", 266, 36, "symlink", (1, 2)),
    Call("link", 86, None, "link"),
    Call("linkat", 265, 37, "link", _AT, target=(2, 3)),
    Call("rename", 82, None, "rename"),
    Call("renameat", 264, 38, "rename", _AT, target=(2, 3)),
    Call("renameat2", 316, 276, "rename", _AT, target=(2, 3)),
    Call("unlink", 87, None, "remove"),
    Call("unlinkat", 263, 35, "remove", _AT),
    Call("chmod", 90, None, "change_rights"),
    Call("fchmod", 91, 52, "change_rights", _DESCRIPTOR),
    Call("fchmodat", 268, 53, "change_rights", _AT),
    Call("fchmodat2", 452, 452, "change_rights", _AT),
    Call("chown", 92, None, "change_rights"),
    Call("fchown", 93, 55, "change_rights", _DESCRIPTOR),
    Call("lchown", 94, None, "change_rights"),
    Call("fchownat", 260, 54, "change_rights", _AT),
    Call("rmdir", 84, None, "touch"),
    Call("bind", 49, 200, "touch"),
    Call("utime", 132, None, "touch"),
    Call("utimes", 235, None, "touch"),
    Call("utimensat", 280, 88, "touch"),
    Call("io_uring_setup", 425, 425, "refuse_io_uring"),
    Call("ptrace", 101, 117, "trace"),
    Call("clone", 56, 220, "trace", flags=0),
    Call("chroot", 161, 51, "change_root"),
    Call("pivot_root", 155, 41, "change_root"),
    Call("mount", 165, 40, "change_root"),
    Call("move_mount", 429, 429, "change_root"),
    Call("setns", 308, 268, "change_root"),
)
FOREIGN = len(CALLS)  # what the filter says, in place of an index into CALLS, of another architecture's call

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
_ALLOW, _TRACE = 0x7FFF0000, 0x7FF00000
_X32 = 0x40000000
_AT_EMPTY_PATH, _CLONE_UNTRACED = 0x1000, 0x800000


def filter_program(machine: str) -> bytes:
    """Classic BPF. It looks at arguments only for calls that it names, so the kernel caches the rest."""
    foreign = _step(_RETURN, _TRACE | FOREIGN)
    steps = [_step(_LOAD, _ARCHITECTURE), _step(_IF_EQUAL, ARCHITECTURES[machine].audit, 1, 0), foreign]
    steps += [_step(_LOAD, _NUMBER), _step(_IF_AT_LEAST, _X32, 0, 1), foreign]
    for index, call in enumerate(CALLS):
        if (number := getattr(call, machine)) is not None:
            body = _decide(call, _step(_RETURN, _TRACE | index))
            steps += [_step(_IF_EQUAL, number, 0, len(body)), *body]
    return b"".join([*steps, _step(_RETURN, _ALLOW)])


def _decide(call: Call, stop: bytes) -> list[bytes]:
    if call.flags is None or call.action not in ("look", "trace"):
        return [stop]
    load, allow = _step(_LOAD, _ARGUMENTS + 8 * call.flags), _step(_RETURN, _ALLOW)
    if call.action == "look":  # with this flag, it is the C library's fstat of a file that is already open
        return [load, _step(_IF_ANY_BIT, _AT_EMPTY_PATH, 0, 1), allow, stop]
    return [load, _step(_IF_ANY_BIT, _CLONE_UNTRACED, 0, 1), stop, allow]  # how LeakSanitizer starts


def _step(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, if_true, if_false, value)
