"""Building a campaign's algorithms on this machine, before any run is timed."""

from collections.abc import Callable

from solverbench.api.preflight import own_jobs
from solverbench.campaign.file.load import Campaign
from solverbench.errors import BuildError
from solverbench_worker.errors import BuildFailed
from solverbench_worker.machine.cores import Reservation
from solverbench_worker.slot.observing.built import compilers_of


def build_all(
    campaign: Campaign, cores: Reservation, on_build: Callable[[str], None] | None = None
) -> dict[str, list[str]]:
    """On all the reserved cores. Returns each built algorithm's compilers."""
    compilers = {}
    with own_jobs(campaign, tuple(sorted({cpu for slot in cores.slots for cpu in slot}))) as jobs:
        for name, algorithm in campaign.plan.algorithms.items():
            if (build := algorithm.code.build) is None:
                continue
            if on_build:
                on_build(f"Preparing {name} from {build.title}")
            try:
                with jobs.program(algorithm.code) as program:
                    assert program.build_inputs is not None
                    compilers[name] = compilers_of(program.build_inputs)
            except BuildFailed as error:
                raise BuildError(f"{name}: {error}", algorithm=name) from None
    return compilers
