"""Campaigns whose output an earlier version of solverbench has read, or whose solvers it has started wrongly."""

from pathlib import Path

from solverbench.campaign.cells import Setup, make_setup
from solverbench.campaign.identity import CellKeys
from solverbench.campaign.plan import Plan
from solverbench.store import cells, plans, readings
from solverbench.store.database import Database
from solverbench.store.records import Phase
from solverbench_analysis.racing.settings import Variant
from solverbench_worker.errors import SetupError
from solverbench_worker.reading import reader, trajectory
from solverbench_worker.records.job import Job, Program


def read_by_older_presets(plan: Plan) -> list[str]:
    """The algorithms of a stored plan whose presets have changed since it was last submitted."""
    with_preset = {name: one for name, one in plan.algorithms.items() if one.preset}
    return [name for name, one in with_preset.items() if one.reader != reader.version(one.preset)]


def brings_changes(db: Database, campaign_id: int, plan: Plan) -> bool:
    """Whether the campaign must begin again, from its stored runs, now that `plan` replaces its stored one.

    If not, its results stand as they are, and its cells get today's readings.
    """
    stored = plans.load(db, campaign_id).algorithms
    changed = {name for name, one in plan.algorithms.items() if one.reader != stored[name].reader}
    if not changed:
        return False
    if plan.limits.formulas or plan.validator_features:  # the reading of a run depends on its instance
        return True
    keys, confirmed = CellKeys(plan), {}
    for phase in Phase:
        instances = plan.indices(phase.value)
        for setup_id, setup in cells.setups_of(db, campaign_id, phase).items():
            if setup.algorithm not in changed:
                continue
            job = _job(plan, setup, phase)
            its_runs = readings.of_setup(db, campaign_id, setup_id)
            if _has_other_switches(plan, setup) or not all(_stands(plan, job, run) for run in its_runs):
                return True
            keys.add(setup_id, setup)
            confirmed[setup_id] = keys.reading(setup_id, instances[0] if instances else None)
    for setup_id, reading in confirmed.items():
        readings.confirm(db, campaign_id, setup_id, reading)
    return False


def _job(plan: Plan, setup: Setup, phase: Phase) -> Job:
    """As much of one as reading needs."""
    program = Program(Path(), plan.algorithms[setup.algorithm].code.command)
    return Job(
        program, Path(), 0, plan.limits_of(plan.instances[0]), plan.reading(setup.algorithm, phase.value)
    )


def _has_other_switches(plan: Plan, setup: Setup) -> bool:
    fixed = plan.algorithms[setup.algorithm].params
    varied = {name: value for name, value in setup.params.items() if name not in fixed}
    today = make_setup(plan, Variant(setup.variant, setup.algorithm, varied), setup.name)
    return today.switches != setup.switches


def _stands(plan: Plan, job: Job, run: readings.ReadRun) -> bool:
    """Whether today's reading gives the stored result. In doubt, as when a validator has changed it, it does not."""
    try:
        result = reader.read(run.execution, job.reading, job.limits)
    except SetupError:
        return False
    if reader.is_outdated(run.execution, job) or (result.status, result.answer) != (run.status, run.answer):
        return False
    measures = {name: value for name, value in result.measures.items() if name not in trajectory.MEASURES}
    if not measures.items() <= run.measures.items():
        return False
    if plan.validator is None or result.objective is None or run.objective is None:
        return result.objective == run.objective or (plan.validator is not None and result.objective is None)
    return trajectory.agree(result.objective, run.objective)
