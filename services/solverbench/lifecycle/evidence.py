"""What a user is shown of a run whose failure has stopped a worker or a campaign."""

import shlex

from solverbench.campaign.plan import Plan
from solverbench.store import cells, runs
from solverbench.store.database import Database
from solverbench_analysis.study.soundness import SOUND_IF_BUSY
from solverbench_worker.records.execution import Execution

TAIL_LINES = 15
LONGEST_LINE = 300
SCRATCH_HINT = (
    'Runs start in a scratch folder. For a further file from beside the campaign, add files = ["NAME"].'
)


def of_run(where: str, status: str, detail: str | None, execution: Execution) -> str:
    """The first line says how it ended. The command and the end of its output follow."""
    waiting = (
        f" while waiting, with {execution.cpu_time:.2g} s of CPU time" if status in SOUND_IF_BUSY else ""
    )
    lines = [f"{where}: {status}: {detail}{waiting}", f"  command: {shlex.join(execution.command)}"]
    for title, text in (("error output", execution.stderr_text), ("output", execution.stdout_text)):
        if tail := text.strip().splitlines()[-TAIL_LINES:]:
            lines += [f"  {title}:", *(f"    {line[:LONGEST_LINE]}" for line in tail)]
    return "\n".join(lines)


def of_cell(db: Database, plan: Plan, cell_id: int) -> str:
    cell = cells.get(db, cell_id)
    setup = cell and cells.get_setup(db, cell.setup_id)
    execution = runs.execution(db, cell.run_id) if cell and cell.run_id else None
    if not (cell and cell.run_id and setup and execution):
        return "its run has been deleted"
    status, detail = runs.outcome(db, cell.run_id)
    where = f"{setup.name} on {plan.instances[cell.instance].name}, seed {cell.seed}"
    return of_run(where, status, detail, execution)
