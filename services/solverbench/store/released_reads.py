"""For a migration: give the runs of 0.1.0 a read set, made of what that release knew of their programs."""

import sqlalchemy as sa

from solverbench.campaign.plan import Plan
from solverbench.campaign.reads import Reads, of_released
from solverbench.store.cells import of_campaign
from solverbench.store.read_sets import Accepted, row_of
from solverbench.store.schema import accepted_read_sets, cells, documents, read_sets, runs, setups
from solverbench_worker.records.execution import Execution

c, r = cells.c, runs.c


def give_read_sets(connection: sa.Connection) -> None:
    """It names only columns that every revision from 0004 on has."""
    d = documents.c
    stored: set[int] = set()
    for campaign_id in connection.scalars(sa.select(d.campaign_id).where(d.kind == "plan")).all():
        text = connection.scalar(sa.select(d.text).where(d.kind == "plan", d.campaign_id == campaign_id))
        for reads in _give(connection, campaign_id, Plan.model_validate_json(text)).values():
            if reads.id not in stored:
                connection.execute(sa.insert(read_sets).values(**row_of(reads), stored_at=0))
                stored.add(reads.id)
            accepted = Accepted(reads.id, binding=False)._asdict()
            connection.execute(sa.insert(accepted_read_sets).values(campaign_id=campaign_id, **accepted))


def _give(connection: sa.Connection, campaign_id: int, plan: Plan) -> dict[int, Reads]:
    given: list[Reads] = []
    for name, algorithm in plan.algorithms.items():
        its_setups = sa.select(setups.c.id).where(
            setups.c.campaign_id == campaign_id, setups.c.algorithm == name
        )
        its_cells = sa.select(c.run_id, c.instance).where(
            of_campaign(campaign_id), c.setup_id.in_(its_setups)
        )
        for factory, instances in _instances_by_factory(plan).items():
            chosen = its_cells.with_only_columns(c.run_id)
            theirs = r.id.in_(chosen.where(c.instance.in_(instances)) if factory else chosen)
            given.append(whole := of_released(plan, algorithm.code, plan.factories.get(factory)))
            connection.execute(sa.update(runs).where(theirs).values(read_set_id=whole.id))
            if stopped := _stopped_for_output(connection, theirs):
                given.append(cut := of_released(plan, algorithm.code, plan.factories.get(factory), True))
                mark = sa.update(runs).where(r.id == sa.bindparam("run")).values(read_set_id=cut.id)
                connection.execute(mark, [{"run": run_id} for run_id in stopped])
    if plan.validator:
        given.append(validator := of_released(plan, plan.validator))
        judged = r.id.in_(sa.select(c.run_id).where(of_campaign(campaign_id)))
        connection.execute(sa.update(runs).where(judged).values(validator_read_set_id=validator.id))
    return {reads.id: reads for reads in given}


def _instances_by_factory(plan: Plan) -> dict[str, list[int]]:
    """Instance files are under the empty name."""
    found: dict[str, list[int]] = {}
    for index, instance in enumerate(plan.instances):
        found.setdefault(instance.problem.code if instance.problem else "", []).append(index)
    return found


def _stopped_for_output(connection: sa.Connection, chosen: sa.ColumnElement[bool]) -> list[int]:
    failed = sa.select(r.id, r.execution).where(chosen, r.status.not_in(["ok", "timeout", "capped"]))
    return [
        row.id for row in connection.execute(failed) if Execution.from_bytes(row.execution).ended == "output"
    ]
