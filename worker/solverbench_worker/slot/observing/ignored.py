"""Paths that are recorded, but whose changes invalidate nothing."""

import fnmatch
import functools
import os
import re

import solverbench_worker

_SOLVERBENCH = os.path.dirname(solverbench_worker.__file__)
_GLIBC = "libc libm libmvec libdl librt libpthread libutil libresolv libnss_* libgcc_s ld-linux* ld-musl*"
_HOST_SETTINGS = (
    "ld.so.* passwd group hosts host.conf hostname resolv.conf nsswitch.conf gai.conf services protocols "
    "localtime timezone locale.alias os-release machine-id mtab fonts ssl selinux"
)

# A pattern covers what it matches, and everything below that.
BUILT_IN: dict[str, tuple[str, ...]] = {
    "/proc": ("/proc",),
    "/sys": ("/sys",),
    "/dev": ("/dev",),
    "the host's settings": (
        *(f"/etc/{name}" for name in _HOST_SETTINGS.split()),
        *("/run/systemd", "/var/run/nscd", "/var/lib/sss", "/usr/lib/os-release"),
    ),
    "the C runtime": tuple(
        f"{folder}*/{name}.so*" for folder in ("/lib", "/usr/lib") for name in _GLIBC.split()
    ),
    "locales": ("/usr/lib/locale", "/usr/share/locale*", "/usr/share/zoneinfo", "/usr/lib*/gconv"),
    "bytecode and font caches": ("*/__pycache__", "*/fontconfig", "*/fontlist-v*.json*"),
    "CUDA's cache of compiled kernels": ("*/.nv",),
    "the JVM's monitoring": ("*/hsperfdata_*", "/tmp/.java_pid*"),
    "pip's records and hooks": (
        *("*.dist-info", "*.egg-info"),
        *(f"*-packages/{name}" for name in ("distutils-precedence.pth", "_distutils_hack", "_virtualenv.p*")),
    ),
    "solverbench": (
        *(_SOLVERBENCH, os.path.realpath(_SOLVERBENCH)),
        *(f"*-packages/solverbench{ending}" for ending in ("", "_worker", "_analysis", ".pth")),
        *("*-packages/_*solverbench.pth", "*-packages/__editable__*solverbench[-_][0-9]*"),
    ),
}


@functools.lru_cache(maxsize=65_536)
def group_of(path: str) -> str | None:
    """The built-in group that covers an absolute path, if one does."""
    if path.startswith("/dev/shm/"):  # ordinary files, kept in memory
        groups = {group: patterns for group, patterns in BUILT_IN.items() if group != "/dev"}
    else:
        groups = BUILT_IN
    return next((group for group, patterns in groups.items() if _compiled(patterns).match(path)), None)


def is_listed(patterns: tuple[str, ...], logical: str, real: str | None) -> bool:
    """Whether a program's `ignore` covers a path. A relative pattern may match at any depth."""
    if not patterns:
        return False
    anywhere = tuple(
        p if p.startswith(("/", "~", "{", "$")) else f"*/{p.removeprefix('./')}" for p in patterns
    )
    expression = _compiled(anywhere + tuple(map(os.path.expanduser, anywhere)))
    return bool(expression.match(logical) or (real and expression.match(real)))


@functools.lru_cache(maxsize=256)
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    forms = [pattern.rstrip("/") + below for pattern in patterns for below in ("", "/*")]
    return re.compile("|".join(map(fnmatch.translate, forms)))
