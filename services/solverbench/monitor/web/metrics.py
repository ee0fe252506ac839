"""A snapshot in Prometheus's text format. All are gauges, since deleting or retrying lowers any count."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from solverbench.monitor.snapshot import Snapshot

CAMPAIGN, WORKER = ("campaign", "id"), ("worker", "id", "class")
CELL_STATES = ("pending", "queued", "running", "held", "done")


def exposition(snapshot: Snapshot) -> bytes:
    return generate_latest(_Gauges(snapshot))


class _Gauges(Collector):
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield _gauge(
            "service_up", "Whether a copy is in charge.", ["service"], self.snapshot.services.items()
        )
        troubles = Counter((one.cause, one.severity, one.campaign or "") for one in self.snapshot.troubles)
        counts = ((*key, number) for key, number in troubles.items())
        yield _gauge("troubles", "What is wrong now.", ["cause", "severity", "id"], counts)
        yield from self._campaigns()
        yield from self._workers()

    def _campaigns(self) -> Iterator[GaugeMetricFamily]:
        every = self.snapshot.campaigns
        states = ((one.name, one.id, one.state, one.phase, 1) for one in every)
        yield _gauge("campaign_info", "A campaign's state and phase.", [*CAMPAIGN, "state", "phase"], states)
        cells = ((one.name, one.id, state, getattr(one, state)) for one in every for state in CELL_STATES)
        yield _gauge("cells", "Cells by state.", [*CAMPAIGN, "state"], cells)
        runs = ((one.name, one.id, *pair) for one in every for pair in one.statuses.items())
        yield _gauge("runs", "Finished cells by status.", [*CAMPAIGN, "status"], runs)
        for name, field, text in (
            ("cells_expected", "total", "All cells; during a race, an upper estimate."),
            ("cells_per_second", "cells_per_second", "The recent pace."),
            ("time_left_seconds", "seconds_left", "At the recent pace."),
        ):
            yield _gauge(name, text, CAMPAIGN, ((one.name, one.id, getattr(one, field)) for one in every))
        alive = (
            (one.name, one.id, key, len(race.survivors)) for one in every for key, race in one.races.items()
        )
        yield _gauge("race_survivors", "Variants still in a race.", [*CAMPAIGN, "race"], alive)

    def _workers(self) -> Iterator[GaugeMetricFamily]:
        every = [((one.name, one.id, one.hardware_class), one) for one in self.snapshot.workers]
        health = Counter(one.health for _, one in every)
        counts = ((name, health[name]) for name in ("ok", "full", "draining", "silent"))
        yield _gauge("workers", "Workers by health.", ["health"], counts)
        yield _gauge("worker_slots", "A worker's slots.", WORKER, ((*key, one.slots) for key, one in every))
        yield _gauge(
            "worker_busy_slots", "Its running cells.", WORKER, ((*key, len(one.cells)) for key, one in every)
        )
        silence = ((*key, one.silent_for) for key, one in every)
        yield _gauge("worker_silence_seconds", "Since its last heartbeat.", WORKER, silence)


def _gauge(name: str, text: str, labels: Sequence[str], samples: Iterable[tuple]) -> GaugeMetricFamily:
    """A sample is its labels' values and then its own."""
    family = GaugeMetricFamily(f"solverbench_{name}", text, labels=labels)
    for *values, value in samples:
        if value is not None:
            family.add_metric([str(one) for one in values], float(value))
    return family
