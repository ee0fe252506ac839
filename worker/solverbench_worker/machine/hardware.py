"""What a worker records about its machine, as evidence that runs were comparable."""

import math
import os
import platform
import re
import statistics
import threading
import time
from collections.abc import Iterable, Mapping
from typing import Any

from solverbench_worker.machine import topology
from solverbench_worker.machine.topology import setting

OUTLIER_SHARE = 0.15
_CPUS = "sys/devices/system/cpu"
_NAME, _VERSION = (re.compile(rf"^{field}:[ \t]*(.+)", re.M | re.I) for field in ("Name", "Version"))


def describe() -> dict[str, Any]:
    """Plain JSON. It holds no environment variable, user name or path."""
    everything = set(topology.cpu_list(setting(f"{_CPUS}/online"))) or os.sched_getaffinity(0)
    usable = topology.usable_cores()
    first = f"{_CPUS}/cpu{usable[0].cpu}"
    cpu, memory = _fields("proc/cpuinfo"), _fields("proc/meminfo")

    def distinct(name: str) -> int:
        return len({setting(f"{_CPUS}/cpu{number}/topology/{name}") for number in everything})

    # Arm kernels give no name, only the numbers of the maker and the design.
    numbers = (cpu.get("CPU implementer", ""), cpu.get("CPU part", ""))
    return {
        "hostname": platform.node(),
        "cpu_model": cpu.get("model name") or " ".join((platform.machine(), *numbers)).strip(),
        "cpu_generation": "-".join(cpu[key] for key in ("cpu family", "model") if key in cpu),
        "architecture": platform.machine(),
        "virtual": "hypervisor" in cpu.get("flags", "").split(),
        "sockets": distinct("physical_package_id"),
        "numa_nodes": len(topology.cpu_list(setting("sys/devices/system/node/online"))) or 1,
        "physical_cores": distinct("thread_siblings_list"),
        "logical_cpus": len(everything),
        "usable_cores": len(usable),
        "cpu_quota": topology.cpu_quota(),
        "caches": _caches(first),
        "governor": setting(f"{first}/cpufreq/scaling_governor") or None,
        "turbo": _turbo(),
        "memory": int(memory["MemTotal"].split()[0]) * 1024,
        "swap": int(memory.get("SwapTotal", "0").split()[0]) * 1024,
        "os": _system(),
        "kernel": platform.release(),
        "python": f"{platform.python_implementation()} {platform.python_version()}",
        "packages": _packages(),
    }


def calibrate(cpus: Iterable[int]) -> float:
    """Millions of steps of a fixed loop per CPU second: the best of short rounds, 50 ms in all."""
    speeds: list[float] = []

    def measure() -> None:
        os.sched_setaffinity(0, cpus)  # of this thread only
        steps, state, end = 20_000, 1, time.thread_time() + 0.05
        while (start := time.thread_time()) < end:
            for _ in range(steps):
                state = (state * 75 + 74) % 65_537
            speeds.append(steps / max(time.thread_time() - start, 1e-9) / 1e6)

    thread = threading.Thread(target=measure)
    thread.start()
    thread.join()
    return max(speeds)


def hardware_class(description: Mapping[str, Any], threads: int) -> str:
    """A name such as `intel-xeon-gold-6338-2.00ghz-6-106-256g-1t`.

    Clouds give one model name to several generations, so the family and model numbers are part of it. So is the
    model of its GPUs, if it hands any out.
    """
    model = re.sub(r"\((r|tm)\)|\b(cpu|processor|\d+-core)\b", " ", description["cpu_model"].lower())
    words = re.findall(r"[a-z0-9]+(?:\.[0-9]+[a-z]*)?", f"{model} {description.get('cpu_generation', '')}")
    gpu = re.findall(r"[a-z0-9]+", (description.get("gpu_model") or "").lower())
    return "-".join([*words, f"{_nominal_gibibytes(description['memory'])}g", *gpu, f"{threads}t"])


def outliers(speeds: Mapping[str, float]) -> set[str]:
    """Workers more than 15% from their class's median speed. Of two that differ so, the slower."""
    if not speeds:
        return set()
    usual = statistics.median_high(speeds.values())
    return {name for name, speed in speeds.items() if abs(speed - usual) > OUTLIER_SHARE * usual}


def _packages() -> dict[str, str]:
    """Each version by its package's name. A package's `metadata` would also parse its whole README, as an e-mail."""
    from importlib.metadata import distributions

    versions: dict[str, str] = {}
    for package in distributions():
        text = package.read_text("METADATA") or package.read_text("PKG-INFO") or package.read_text("") or ""
        name, version = _NAME.search(text), _VERSION.search(text)
        if name and version:  # of two copies of a package, Python imports the earlier
            versions.setdefault(name[1].lower(), version[1])
    return dict(sorted(versions.items()))


def _nominal_gibibytes(memory: int) -> int:
    """The nearest of 1, 2, 3, 4, 6, 8, 12, ...: the kernel keeps a share that changes between boots."""
    sizes = [base << power for power in range(20) for base in (1, 3)]
    return min(sizes, key=lambda size: abs(math.log(size * 2**30 * 0.97 / memory)))


def _fields(path: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in reversed(setting(path).splitlines()))
    return {name.strip(): value.strip() for name, _, value in pairs}


def _caches(cpu: str) -> dict[str, str]:
    kinds = {"Data": "d", "Instruction": "i"}
    return {
        f"L{setting('level', cache)}{kinds.get(setting('type', cache), '')}": setting("size", cache)
        for cache in sorted((topology.ROOT / cpu).glob("cache/index*"))
    }


def _turbo() -> bool | None:
    if off := setting(f"{_CPUS}/intel_pstate/no_turbo"):
        return off == "0"
    return {"1": True, "0": False}.get(setting(f"{_CPUS}/cpufreq/boost"))


def _system() -> str:
    try:
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    except OSError:
        return platform.system()
