"""The physical cores that this process may use, as the kernel describes them."""

import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path("/")
_NO_LIMIT = 2**60  # the first version of control groups writes a huge number for none


@dataclass(frozen=True)
class Core:
    id: int  # its lowest hardware thread, so the same for every process of the host
    cpu: int  # the one hardware thread that runs cells; its siblings stay idle
    node: int


def setting(path: str | Path, root: Path = ROOT) -> str:
    """A file of /sys or /proc, or "" where this kernel or container has none."""
    try:
        return (root / path).read_text().strip()
    except OSError:
        return ""


def cpu_list(text: str) -> list[int]:
    """
    >>> cpu_list("0-2,8")
    [0, 1, 2, 8]
    """
    spans = [part.split("-") for part in text.split(",") if part]
    return [cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)]


def usable_cores(allowed: set[int] | None = None, root: Path = ROOT) -> list[Core]:
    """One entry for each physical core within our affinity mask (a container's or a Slurm job's)."""
    allowed = allowed or os.sched_getaffinity(0)
    # On a hybrid processor, a cell on an efficiency core would take far longer than its rivals.
    allowed = allowed - set(cpu_list(setting("sys/devices/cpu_atom/cpus", root))) or allowed
    cores: dict[int, Core] = {}
    for cpu in sorted(allowed):
        folder = root / f"sys/devices/system/cpu/cpu{cpu}"
        first = min(cpu_list(setting("topology/thread_siblings_list", folder)), default=cpu)
        node = next((int(link.name[4:]) for link in folder.glob("node[0-9]*")), 0)
        cores.setdefault(first, Core(first, cpu, node))
    return list(cores.values())


def cpu_quota(root: Path = ROOT) -> float | None:
    """Cores' worth of time that our control group may use (`docker run --cpus`); past it, cells stall."""
    groups = [line[4:] for line in setting("proc/self/cgroup", root).splitlines() if line.startswith("0::/")]
    own = Path(groups[0] if groups else "")
    top = root / "sys/fs/cgroup"
    pairs = [setting(folder / "cpu.max", top).split() for folder in (own, *own.parents)]
    pairs.append([setting("cpu/cpu.cfs_quota_us", top), setting("cpu/cpu.cfs_period_us", top)])
    return min((int(pair[0]) / int(pair[1]) for pair in pairs if pair and pair[0].isdigit()), default=None)


def memory_limit(root: Path = ROOT) -> int | None:
    """The least that our control group, or one above it, allows."""
    limits = []
    for line in setting("proc/self/cgroup", root).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        top, name = (controllers, "memory.limit_in_bytes") if controllers else ("", "memory.max")
        own = Path(path.lstrip("/"))
        limits += [setting(folder / name, root / "sys/fs/cgroup" / top) for folder in (own, *own.parents)]
    return min((int(limit) for limit in limits if limit.isdigit() and int(limit) < _NO_LIMIT), default=None)
