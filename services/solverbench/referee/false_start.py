"""Noticing that every early run fails, which means a broken set-up and not a result."""

import shlex

from solverbench.campaign.plan import Plan
from solverbench.store import cells, runs
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CellRecord
from solverbench_analysis.study import statuses
from solverbench_worker.records.execution import Execution

UNSOUND = (*statuses.BROKEN, statuses.RunStatus.LOST)
FEWEST_RUNS = 10
FEWEST_INSTANCES = 3  # one bad instance can fail every algorithm
TAIL_LINES = 15
MISSING = ("no such file", "cannot open", "can't open", "could not open", "no module named", "nonexistent")


def has_sound_run(db: Database, campaign_id: int) -> bool:
    return cells.any_done_other_than(db, campaign_id, UNSOUND)


def diagnose(db: Database, campaign: CampaignRecord, plan: Plan, complete: bool) -> str | None:
    """For a campaign with no sound run yet: the message to stop it with, once enough has failed."""
    setups = cells.setups_of(db, campaign.id, campaign.phase)
    done = cells.first_done(db, campaign.id, max(FEWEST_RUNS, (FEWEST_INSTANCES + 1) * len(setups)))
    enough = (
        len(done) >= FEWEST_RUNS
        and {cell.setup_id for cell in done} >= setups.keys()
        and len({cell.instance for cell in done})
        >= min(FEWEST_INSTANCES, len(plan.indices(campaign.phase.value)))
    )
    ran = [cell for cell in done if cell.run_id and cell.setup_id in setups]
    if not ran or not (enough or complete) or has_sound_run(db, campaign.id):
        return None
    lines = [f"each of the first {len(done)} runs failed, so the campaign was stopped."]
    for cell in list({setups[cell.setup_id].algorithm: cell for cell in reversed(ran)}.values())[:3]:
        lines += [
            "",
            f"{setups[cell.setup_id].name} on {plan.instances[cell.instance].name}, seed {cell.seed}:",
        ]
        lines += _evidence(db, cell)
    lines += ["", "Fix the cause and start it again. If these failures are real, set stop_early = false."]
    return runs.storable("\n".join(lines))


def hints(execution: Execution) -> list[str]:
    said = (execution.stderr_text[-2000:] + execution.stdout_text[-2000:]).lower()
    if not any(words in said for words in MISSING):
        return []
    return [
        'It runs in a scratch folder. To read a further file from beside the campaign, add files = ["NAME"].',
        "To keep a log, print it or give an absolute path.",
    ]


def _evidence(db: Database, cell: CellRecord) -> list[str]:
    execution = runs.execution(db, cell.run_id) if cell.run_id else None
    if execution is None:
        return []
    lines = [
        f"  {cell.status}: {runs.of_cells(db, [cell.id])[0].detail}",
        f"  command: {shlex.join(execution.command)}",
    ]
    for title, text in (("error output", execution.stderr_text), ("output", execution.stdout_text)):
        if text.strip():
            lines += [
                f"  {title}:",
                *(f"    {line[:300]}" for line in text.strip().splitlines()[-TAIL_LINES:]),
            ]
    return lines + [f"  {hint}" for hint in hints(execution)]
