"""Checking `has` and `pool`, and whether this machine can give a campaign what it needs."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeAlias

from solverbench.api.arguments import reserve_cores
from solverbench.campaign.file.needs import amounts
from solverbench.errors import InputError, argument
from solverbench_worker.errors import SetupError
from solverbench_worker.machine.devices import Devices
from solverbench_worker.machine.gpus import GPU

if TYPE_CHECKING:
    from solverbench.campaign.plan import Plan
    from solverbench_worker.machine.cores import Reservation

Amounts: TypeAlias = Mapping[str, int] | None


def pools_of(pool: Amounts) -> dict[str, int]:
    """A size of 0 is kept, since it removes a cluster's pool."""
    sizes = _checked("pool", pool, keep_zero=True)
    if GPU in sizes:
        raise InputError(
            argument("pool"), f"a GPU belongs to one machine; declare it there with {argument('has')}"
        )
    return sizes


def devices_of(has: Amounts) -> Devices:
    """Taken now, and to be closed."""
    declared = _checked("has", has)
    try:
        return Devices(declared)
    except SetupError as error:
        raise InputError(argument("has"), f"{GPU}={declared[GPU]}: {error}") from None


def reserve(slots: int | None, threads: int, oversubscribe: bool, has: Amounts) -> "Reservation":
    """Cores, and the devices in `has`."""
    cores = reserve_cores(slots, threads, oversubscribe)
    try:
        cores.devices = devices_of(has)
    except BaseException:
        cores.close()
        raise
    return cores


def for_this_machine(plan: "Plan", has: Amounts, pool: Amounts) -> dict[str, int]:
    """What is declared, if that covers every need. On one machine, a pool is counted like a device."""
    declared, sizes = _checked("has", has), pools_of(pool)
    if both := sorted(declared.keys() & sizes.keys()):
        raise InputError(f"{both[0]} is in both {argument('has')} and {argument('pool')}; keep one")
    declared |= sizes
    for algorithm, needs in plan.needs.items():
        for name, count in needs.items():
            if declared.get(name, 0) < count:
                raise InputError(f"algorithms.{algorithm}: needs", _lack(name, count, declared))
    return declared


def refuse_on_cluster(has: Amounts, pool: Amounts) -> None:
    if has or pool:
        raise InputError(
            argument("has" if has else "pool"),
            "on a cluster, each worker declares its devices and `serve` the pools; leave it out",
        )


def _lack(name: str, count: int, declared: Mapping[str, int]) -> str:
    if name in declared:
        return f"each run needs {count} of {name}, and only {declared[name]} is declared; declare more"
    options = f"{argument('has')} {name}=N" + (f" or {argument('pool')} {name}=N" if name != GPU else "")
    others = f" (only {', '.join(declared)})" if declared else ""
    return f"each run needs {count} of {name}, and none is declared{others}; say how many there are with {options}"


def _checked(name: str, given: Amounts, keep_zero: bool = False) -> dict[str, int]:
    try:
        return amounts({} if given is None else given, keep_zero)
    except ValueError as error:
        raise InputError(argument(name), str(error)) from None
