"""Files beside the campaign that a run looked for in vain, because nothing had said to ship them.

A solver that falls back to its defaults would then give other results than it does in the campaign's folder.
"""

import json
import os

from solverbench.campaign.plan import Plan
from solverbench.campaign.programs.naming import relative_path
from solverbench.campaign.reads import Reads
from solverbench_worker.records.read_set import Entry, Kind, Root
from solverbench_worker.slot.observing.ignored import is_listed

NOT_SHIPPED = "lies beside the campaign and is not shipped"
NEVER_SHIPPED = (".git",)


def missed_by(reads: Reads, plan: Plan) -> dict[str, Entry]:
    """By their paths from the campaign's folder. Empty on a machine that does not have that folder."""
    if not plan.folder or plan.is_from_0_1:
        return {}
    code, missed = plan.programs[reads.program], {}
    for entry in reads.read_set.entries:
        if entry.kind is not Kind.ABSENT or entry.root is not Root.SHIPPED:
            continue
        path = entry.path.partition("/")[2]
        real = os.path.normpath(os.path.join(plan.folder, path))
        if not os.path.exists(real) or is_listed((*code.ignore, *NEVER_SHIPPED), entry.path, real):
            continue
        if not any(f"{relative_path(name)}/".startswith(f"{path}/") for name in code.files):
            missed[path] = entry
    return missed


def explanation(program_name: str, path: str) -> str:
    listed = json.dumps([path], ensure_ascii=False)
    return (
        f"{program_name} looked for {path}, which {NOT_SHIPPED}, so its run did not find it. "
        f"Add files = {listed} to its table. If it is to run without, add ignore = {listed}."
    )
