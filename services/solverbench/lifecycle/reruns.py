"""Telling the user, before anything runs again, which file changed and what that costs."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass

from solverbench.campaign.plan import Plan
from solverbench.campaign.programs.naming import relative_path
from solverbench.lifecycle import recognition
from solverbench.lifecycle.looking import Change
from solverbench.lifecycle.reuse import NOT_OBSERVED, OUTPUT_LIMIT, Review
from solverbench.store import campaigns, plans, read_counts
from solverbench.store.database import Database
from solverbench.store.read_counts import Cost
from solverbench.store.records import CampaignRecord, Phase

DOCUMENT = "reruns"
MOST_NAMED = 3


@dataclass(frozen=True)
class Rerun:
    """Stored runs of one algorithm that are not reused.

    Attributes:
        algorithm: Its name, or the names of several that are the same program.
        files: What has changed.
        reason: The same in words.
        cells: How many run again. In a race, the new results may ask for more or fewer.
        hours: The wall time that they took before, summed.
    """

    algorithm: str
    files: list[str]
    reason: str
    cells: int
    hours: float

    def __str__(self) -> str:
        return self.spelled(lambda name: f"`{name}`")

    def spelled(self, spell: Callable[[str], str]) -> str:
        """In words, with each argument that they name written as `spell` has it."""
        cells = "1 cell runs" if self.cells == 1 else f"{self.cells:,} cells run"
        hours = (
            f"{self.hours:,.1f}"
            if self.hours >= 1
            else f"{self.hours:.2f}"
            if self.hours >= 0.01
            else "under 0.01"
        )
        text = f"{self.algorithm}: {self.reason}, so {cells} again, which took {hours} hours."
        if self.reason == str(NOT_OBSERVED):
            return f"{text} To reuse them instead, give {spell('keep_unobserved')}."
        if self.files and OUTPUT_LIMIT.where not in self.files:
            return f"{text} If the change is harmless, name the file in {spell('keep_despite')}."
        return text


def in_words(changes: Iterable[Change]) -> str:
    """A file that was read says more than one that was missed, and any file more than the lack of observing."""
    ordered = sorted(
        changes, key=lambda one: (one == NOT_OBSERVED, not (one.entry and one.entry.value), one.where)
    )
    first_for = {change.where: change for change in reversed(ordered)}
    texts = [str(first_for[where]) for where in dict.fromkeys(change.where for change in ordered)]
    more = f", and {len(texts) - MOST_NAMED:,} more differ" if len(texts) > MOST_NAMED else ""
    return ", ".join(texts[:MOST_NAMED]) + more


def announce(
    db: Database, row: CampaignRecord, plan: Plan, verdict: Review, earlier: Sequence[CampaignRecord]
) -> None:
    """Once the campaign has taken the runs that it can. `earlier` are the others of its name, the latest last."""
    found = [*_by_read_sets(db, row, plan, verdict, earlier), *_by_keys(db, plan, verdict, earlier)]
    campaigns.save_document(db, row.id, DOCUMENT, json.dumps([asdict(one) for one in found]))


def announced(db: Database, campaign_id: int) -> list[Rerun]:
    """For its latest submission."""
    return [Rerun(**fields) for fields in json.loads(campaigns.document(db, campaign_id, DOCUMENT) or "[]")]


def _by_read_sets(
    db: Database, row: CampaignRecord, plan: Plan, verdict: Review, earlier: Sequence[CampaignRecord]
) -> Iterator[Rerun]:
    if not verdict.stale or row.hardware_class is None:
        return
    # A race makes its cells as it goes, so the last attempt stands in for it.
    same = [one for one in earlier if one.plan_hash == plan.hash] or earlier
    cells_of = same[-1].id if row.phase == Phase.TUNING and same else row.id
    costs = read_counts.stale_runs(db, row.id, row.hardware_class, cells_of)
    by_program: dict[str, list[int]] = {}
    for key in costs.keys() & verdict.stale.keys():
        by_program.setdefault(verdict.evidence.candidates[key].program, []).append(key)
    for program, keys in sorted(by_program.items()):
        total = Cost(sum(costs[key].cells for key in keys), sum(costs[key].seconds for key in keys))
        yield _rerun(plan.name_of(program), [change for key in keys for change in verdict.stale[key]], total)


def _by_keys(db: Database, plan: Plan, verdict: Review, earlier: Sequence[CampaignRecord]) -> Iterator[Rerun]:
    """A file that the campaign names is part of its cells' keys, so their runs are not even candidates."""
    if not earlier or earlier[-1].plan_hash == plan.hash:
        return
    before = plans.load(db, earlier[-1].id)
    has_runs = {verdict.evidence.candidates[key].program for key in [*verdict.accepted, *verdict.undecided]}
    problems, factory_files = _edited_problems(before, plan)
    for name in plan.algorithms.keys() & before.algorithms.keys():
        code = plan.algorithms[name].code
        edited = recognition.edited_files(before.algorithms[name].code, code)
        if edited and code.program_id not in has_runs:
            files, cost = list(edited), read_counts.done(db, earlier[-1].id, name)
        elif problems:
            files, cost = factory_files, read_counts.done(db, earlier[-1].id, name, problems)
        else:
            continue
        if cost.cells:
            yield _rerun(name, [Change(relative_path(file), "changed") for file in files], cost)


def _edited_problems(before: Plan, plan: Plan) -> tuple[set[int], list[str]]:
    """The earlier plan's instances whose factory has been edited since, and the edited files."""
    now = {instance.lineage: instance for instance in plan.instances}
    indices, files = set(), set[str]()
    for index, was in enumerate(before.instances):
        new = now.get(was.lineage)
        if was.problem and new and new.problem and new.sha256 != was.sha256:
            edited = recognition.edited_files(
                before.factories[was.problem.code], plan.factories[new.problem.code]
            )
            indices |= {index} if edited else set()
            files |= edited.keys()
    return indices, sorted(files)


def _rerun(algorithm: str, changes: Sequence[Change], cost: Cost) -> Rerun:
    files = sorted({change.where for change in changes if change != NOT_OBSERVED})
    return Rerun(algorithm, files, in_words(changes), cost.cells, cost.seconds / 3600)
