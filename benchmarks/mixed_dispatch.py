"""What it costs the coordinator and Postgres to dispatch a large campaign on one hardware class, and on two.

    python benchmarks/mixed_dispatch.py [--instances 5000] [--cells 20000]

No solver runs: after each of the coordinator's steps, one statement ends the cells that it queued. In "tied", every
instance belongs to one class, as after reuse, and the other class looks for work at each step.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sa
from harness import TRIVIAL, write_campaign

from solverbench.campaign.file.load import load_campaign
from solverbench.dispatch.coordinator import Coordinator
from solverbench.hosting.servers import PrivateServers
from solverbench.lifecycle import states, submission
from solverbench.store import upgrade, workers
from solverbench.store.database import Database
from solverbench.store.records import NewWorker

CLASSES = ("new-1t", "old-1t")
SLOTS = 100
FINISH = sa.text("UPDATE cells SET state = 'done', status = 'ok' WHERE state = 'queued'")
TIE = sa.text(f"UPDATE cells SET hardware_class = '{CLASSES[0]}' WHERE campaign_id = :id")


class CountingQueue:
    published = 0

    def publish(self, hardware_class: str, ids: Sequence[int]) -> None:
        self.published += len(ids)

    def depth(self, hardware_class: str) -> int:
        return 0


def measure(db: Database, folder: Path, kind: str, instances: int, cells: int) -> float:
    """Returns the seconds in the coordinator's steps for each cell."""
    file = write_campaign(folder / kind, TRIVIAL["command"], 20, instances, 10)
    if kind != "single":
        file.write_text(file.read_text() + '[hardware]\nclasses = "any"\n')
    campaign, began = load_campaign(file), time.perf_counter()
    chosen = CLASSES[0] if kind == "single" else submission.choose_class(db, campaign.plan, None)
    campaign_id = submission.submit(db, campaign, chosen, ship_instances=False)
    submitting = time.perf_counter() - began
    if kind == "tied":
        db.write(TIE, {"id": campaign_id})
        db.write(sa.text("VACUUM ANALYZE cells"))
    online = [workers.register(db, NewWorker(name, name, SLOTS, 1, False, 10, {})) for name in CLASSES]
    queue, spent = CountingQueue(), 0.0
    coordinator = Coordinator(db, queue, lease=600, grace=600, max_attempts=3)
    while queue.published < min(cells, 100 * instances):
        for worker_id in online:
            workers.heartbeat(db, worker_id)
        began = time.perf_counter()
        coordinator.step()
        spent += time.perf_counter() - began
        db.write(FINISH)
    states.cancel(db, campaign_id)
    workers.retire_all(db)
    each = spent / queue.published
    print(f"{kind:7} submit {submitting:5.1f} s, dispatch {1000 * each:.3f} ms a cell", flush=True)
    return each


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=5000, help="each gives 200 cells")
    parser.add_argument("--cells", type=int, default=20_000, help="to dispatch of each campaign")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "servers").mkdir()
        with PrivateServers(folder / "servers") as servers, Database.of_cluster(servers.cluster) as db:
            upgrade.migrate(db)
            costs = {
                kind: measure(db, folder, kind, options.instances, options.cells)
                for kind in ("single", "mixed", "tied")
            }
    for kind in ("mixed", "tied"):
        print(f"{kind}: {costs[kind] / costs['single']:.2f} times the cost on one class")


if __name__ == "__main__":
    main()
