"""The referee's hold on a campaign's races: their requests become cells, and finished cells their results."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from solverbench.campaign import entrants
from solverbench.campaign.cells import Blocks, Setup, make_setup, new_cell
from solverbench.campaign.entrants import RaceEntry
from solverbench.campaign.identity import CellKeys
from solverbench.campaign.plan import Plan
from solverbench.lifecycle.submission import begin_confirmation
from solverbench.referee import scouting
from solverbench.results import study
from solverbench.results.problems import fronts
from solverbench.results.run_table import scoring_table
from solverbench.store import campaigns, cells, placement, runs
from solverbench.store.database import Database
from solverbench.store.records import Phase
from solverbench_analysis.racing.block import observed
from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.screening import Screening
from solverbench_analysis.racing.settings import Observation, Request
from solverbench_analysis.scoring.race_costs import RaceRuns
from solverbench_analysis.study import carried

SAVE_EVERY = 1.0
RunKey = tuple[str, int]  # a variant's name and a block


@dataclass
class RaceCell:
    id: int
    cap: float | None
    seen: Observation | None = None

    def serves(self, request: Request) -> bool:
        """A capped run never stands for a longer one."""
        whole = self.cap is None or (self.seen is not None and not self.seen.capped)
        return whole or (request.cap is not None and self.cap is not None and self.cap >= request.cap)


@dataclass
class RunningRace:
    entry: RaceEntry
    screening: Screening
    marked: set[RunKey] = field(default_factory=set)
    saved: tuple[int, bool] | None = None
    awaited: set[int] = field(default_factory=set)  # the cells that it wanted when last asked

    def depth(self, slots: int) -> int:
        """How many cells to keep open, so that a slot which comes free need not wait for the referee.

        A large field takes longer to judge. A cell that is withdrawn before it starts costs nothing.
        """
        return slots + slots // 2 + max(len(self.entry.variants) - len(self.screening.eliminations), 0) // 8

    def can_wait(self, unfinished: set[int], slots: int) -> bool:
        """With this many cells to go, its block is far from complete, and no slot is short of work."""
        return self.screening.finished or len(self.awaited & unfinished) > 2 * self.depth(slots)


class Races:
    """Holds nothing that the store does not: a new one replays the stored runs to the same decisions."""

    def __init__(self, db: Database, campaign_id: int, plan: Plan) -> None:
        self.db, self.campaign_id, self.plan = db, campaign_id, plan
        self.section = "analysis" if plan.for_race is plan else "race"  # which names the metric
        self.protocol, self.blocks, self.keys = plan.for_race.protocol(), Blocks(plan), CellKeys(plan)
        self.races = [RunningRace(entry, _screening(plan, entry)) for entry in entrants.races(plan)]
        self.setups: dict[int, Setup] = {}
        self.setup_ids: dict[str, int] = {}
        self._learn(cells.setups_of(db, campaign_id, Phase.TUNING))
        self.cells: dict[RunKey, list[RaceCell]] = defaultdict(list)
        self.open: dict[int, RunKey] = {}
        for cell in cells.race_cells(db, campaign_id):
            self._track(cell.id, (self.setups[cell.setup_id].name, cell.position), cell.cap)
        self.slots, self.saved_at = 0, 0.0
        self.scouts: dict[str, set[int]] = {}  # by algorithm, until one of them counts

    def advance(self, slots: int, hardware_class: str | None, fence: Callable[[], None]) -> None:
        """`fence` is called in each transaction, and raises if this referee is no longer in charge."""
        unfinished = set(cells.open_ids(self.db, self.campaign_id))
        quiet = slots == self.slots and all(race.can_wait(unfinished, slots) for race in self.races)
        if quiet or (not self._collect(self.open.keys() - unfinished) and slots == self.slots):
            self._save(fence)
            return
        self.slots = slots
        new: list[tuple[RunningRace, Request]] = []
        for race in self.races:
            race.awaited = set()
            live = sum(not one.screening.finished for one in self.races)
            for request in self._outstanding_requests(
                race.screening, race.depth(math.ceil(slots / max(live, 1)))
            ):
                if cell := self._serving(request):
                    race.awaited.add(cell.id)
                else:
                    new.append((race, request))
        unwanted = set(self.open).difference(*(race.awaited for race in self.races), *self._scouts_out())
        if new or unwanted:
            with self.db.transaction():
                fence()
                cells.withdraw(self.db, unwanted)
                added = self._add(new)
                if hardware_class:
                    placement.adopt_some(self.db, self.campaign_id, added, hardware_class)
        for cell_id in unwanted:
            run_key = self.open.pop(cell_id)
            self.cells[run_key] = [cell for cell in self.cells[run_key] if cell.id != cell_id]
        self._save(fence)

    def scout(self, algorithm: str, fence: Callable[[], None]) -> bool:
        """Try an algorithm that has only failed on other variants and blocks. Returns whether any were untried.

        A race waits for its held cells, so one bad variant or instance would look like a broken set-up.
        """
        race = next((race for race in self.races if algorithm in race.entry.algorithms), None)
        if race is None:
            return False
        variants = scouting.variants_of(algorithm, race.entry, race.screening)
        requests = scouting.requests(variants, entrants.n_blocks(self.plan, race.entry), self.plan.seed)
        untried = [(race, request) for request in requests if not self._serving(request)]
        if untried:
            with self.db.transaction():
                fence()
                self.scouts[algorithm] = set(self._add(untried))
        return bool(untried)

    def _scouts_out(self) -> list[set[int]]:
        """Once one has counted, the rest are wanted only if the race wants them."""
        self.scouts = {name: ids for name, ids in self.scouts.items() if ids <= self.open.keys()}
        return list(self.scouts.values())

    def _outstanding_requests(self, screening: Screening, slots: int) -> list[Request]:
        """Tell a race all that is known, and return what it then still wants."""
        while True:
            wanted = screening.wanted(slots)
            known = [
                (request, cell.seen) for request in wanted if (cell := self._serving(request)) and cell.seen
            ]
            if not known:
                return wanted
            for request, seen in known:
                screening.tell(request, seen)

    def _serving(self, request: Request) -> RaceCell | None:
        suited = [
            cell for cell in self.cells.get((request.variant.name, request.block), ()) if cell.serves(request)
        ]
        return min(suited, key=lambda cell: cell.seen is None, default=None)

    def _collect(self, finished: set[int]) -> bool:
        """Score the cells that have finished. Returns whether there were any."""
        if not finished:
            return False
        plan = self.plan.for_race
        table = scoring_table(plan, self.setups, runs.of_cells(self.db, finished))
        table = carried.of_campaign(fronts.scored(self.db, plan, table), bool(plan.validator), plan.objective)
        raced = RaceRuns.of(table, self.protocol, study.trajectory_reader(self.db), self.section)
        for row, (cell_id, status, cpu_time) in enumerate(
            zip(table["id"], table["status"], table["cpu_time"], strict=True)
        ):
            seen = observed(raced, row, 0.0 if math.isnan(cpu_time) else cpu_time, status == "capped")
            next(cell for cell in self.cells[self.open.pop(cell_id)] if cell.id == cell_id).seen = seen
        return True

    def _add(self, new: list[tuple[RunningRace, Request]]) -> list[int]:
        unknown = {
            request.variant: race for race, request in new if request.variant.name not in self.setup_ids
        }
        setups = [make_setup(self.plan, one, one.name, race.entry.space) for one, race in unknown.items()]
        self._learn(
            dict(zip(cells.add_setups(self.db, self.campaign_id, Phase.TUNING, setups), setups, strict=True))
        )
        made = [
            new_cell(self.keys, self.setup_ids[one.variant.name], *self.blocks[one.block], one.block, one.cap)
            for _, one in new
        ]
        ids = cells.add_to_race(self.db, self.campaign_id, made)
        for cell_id, (race, request) in zip(ids, new, strict=True):
            race.awaited.add(cell_id)
            self._track(cell_id, (request.variant.name, request.block), request.cap)
        return ids

    def _learn(self, setups: dict[int, Setup]) -> None:
        self.setups |= setups
        for setup_id, setup in setups.items():
            self.setup_ids[setup.name] = setup_id
            self.keys.add(setup_id, setup)

    def _track(self, cell_id: int, run_key: RunKey, cap: float | None) -> None:
        self.cells[run_key].append(RaceCell(cell_id, cap))
        self.open[cell_id] = run_key

    def _save(self, fence: Callable[[], None]) -> None:
        """Store the decisions now and then. With the last of them, make the test grid."""
        finished = all(race.screening.finished for race in self.races)
        changed = [race for race in self.races if finished or race.saved != _mark(race.screening)]
        if not changed or (not finished and time.monotonic() < self.saved_at + SAVE_EVERY):
            return
        with self.db.transaction():
            fence()
            if not self.saved_at:  # another release or processor may have led a tuner down another path
                cells.unmark_used(self.db, self.campaign_id)
            for race in changed:
                used = set(race.screening.used)
                cells.mark_used(self.db, (self._used_cell(run_key) for run_key in used - race.marked))
                race.marked, race.saved = used, _mark(race.screening)
            extra = cells.extra_runs(self.db, self.campaign_id)
            for race in changed:
                own = sum(
                    n
                    for setup_id, n in extra.items()
                    if self.setups[setup_id].algorithm in race.entry.algorithms
                )
                record = replace(race.screening.to_record(), extra_runs=own)
                campaigns.save_race(self.db, self.campaign_id, race.entry.name, record)
            if finished:
                finalists = {race.entry.name: race.screening.finalists for race in self.races}
                begin_confirmation(self.db, self.campaign_id, self.plan, finalists)
            else:
                left = sum(most - used for used, most in (race.screening.progress() for race in self.races))
                to_come = max(0, left - len(self.open)) + entrants.most_cells(self.plan)[1]
                campaigns.update(self.db, self.campaign_id, cells_to_come=to_come)
        self.saved_at = time.monotonic()

    def _used_cell(self, run_key: RunKey) -> int:
        """Of several runs of one variant and block under different caps, decisions rest on the longest."""
        finished = (cell for cell in self.cells[run_key] if cell.seen)
        return max(finished, key=lambda cell: math.inf if cell.cap is None else cell.cap).id


def _mark(screening: Screening) -> tuple[int, bool]:
    return screening.progress()[0], screening.finished


def _screening(plan: Plan, entry: RaceEntry) -> Screening:
    if plan.ablation:
        from solverbench.referee import ablations

        return ablations.race(plan, entry.name)
    settings, n_blocks = entrants.race_settings(plan, entry.across), entrants.n_blocks(plan, entry)
    if entry.space is None:
        return Race(entry.variants, n_blocks, settings, entry.protected)
    from solverbench_analysis.tuning.tuner import Tuner  # its model is slow to import

    return Tuner(entry.name, entry.space, n_blocks, settings)
