"""Finding a campaign's finished runs by what a user knows of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solverbench.campaign.file.text import suggestion
from solverbench.errors import InputError
from solverbench.store import cells, plans, runs
from solverbench.store.database import Database, Row
from solverbench_worker.records.execution import Execution


@dataclass(frozen=True)
class Log:
    run: int | None  # a lost cell has none
    algorithm: str
    instance: str
    seed: int
    phase: str
    status: str
    objective: float | None
    detail: str

    def execution(self, db: Database) -> Execution | None:
        return runs.execution(db, self.run) if self.run else None


def find_logs(
    db: Database,
    row: Row,
    most: int,
    run: int | None = None,
    algorithm: str | None = None,
    instance: str | None = None,
    seed: int | None = None,
    status: str | Sequence[str] | None = None,
) -> list[Log]:
    """The latest first."""
    plan = plans.load(db, row.id)
    wanted: dict[str, Sequence[Any]] = {
        key: [one] for key, one in (("run_id", run), ("seed", seed)) if one is not None
    }
    if status:
        wanted["status"] = [status] if isinstance(status, str) else status
    if algorithm is not None:
        setups = cells.setups_of(db, row.id, "tuning") | cells.setups_of(db, row.id, "test")
        wanted["setup_id"] = [
            key for key, one in setups.items() if algorithm in (one.name, one.variant, one.algorithm)
        ]
        if not wanted["setup_id"] and algorithm not in plan.algorithms:
            raise InputError(
                f'--algorithm: there is no "{algorithm}"; {suggestion(algorithm, plan.algorithms)}'
            )
    if instance is not None:
        wanted["instance"] = [
            n for n, one in enumerate(plan.instances) if instance in (one.name, Path(one.path).name)
        ]
        if not wanted["instance"]:
            raise InputError(
                f'--instance: there is no "{instance}"; {suggestion(instance, (one.name for one in plan.instances))}'
            )
    return [
        Log(
            one.run,
            one.name,
            plan.instances[one.instance].name,
            one.seed,
            one.phase,
            one.status,
            one.objective,
            one.detail or "",
        )
        for one in runs.search(db, row.id, most, **wanted)
    ]
