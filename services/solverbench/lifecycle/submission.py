"""Freezing a campaign in a store, or finding it there again."""

import socket
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from solverbench.campaign import digests, entrants, identity
from solverbench.campaign.cells import Setup, confirmation_grid, make_setup, new_cell
from solverbench.campaign.file.load import Campaign
from solverbench.campaign.identity import CellKeys
from solverbench.campaign.plan import Plan
from solverbench.campaign.problems.checks import check_scales
from solverbench.errors import InputError, argument
from solverbench.lifecycle import ablations, asking, confirmatory, rereading, reruns, reuse, states
from solverbench.lifecycle.recognition import recognise
from solverbench.lifecycle.reuse import KEEP_NOTHING, Keep, Review
from solverbench.store import (
    campaigns,
    cells,
    deletion,
    files,
    lines,
    needs,
    placement,
    plans,
    read_counts,
    workers,
)
from solverbench.store.database import Database
from solverbench.store.records import MIXED, CampaignRecord, CampaignState, Phase
from solverbench_analysis.racing.settings import Variant
from solverbench_analysis.wording import suggestion

MAX_SHIPPED_INSTANCE = 2 * 10**9


def choose_class(db: Database, plan: Plan, wanted: str | None) -> str | None:
    """The hardware class for a campaign on a cluster. None: it will bind to the first that joins.

    It is MIXED for one that may use several, unless the submitter wants one of them.
    """
    online = [row.hardware_class for row in workers.classes_online(db) if row.threads == plan.limits.threads]
    if wanted is not None:
        if plan.classes and wanted not in plan.classes:
            raise InputError(
                argument("hardware_class"), f'"{wanted}" is not among the campaign\'s hardware.classes'
            )
        if wanted not in online:
            way_out = suggestion(wanted, online) if online else "start one, or leave the option out"
            raise InputError(
                argument("hardware_class"),
                f'no worker of class "{wanted}" with {plan.limits.threads} thread(s) a slot '
                f"is online; {way_out}",
            )
        return wanted
    earlier = [row for row in campaigns.named(db, plan.name) if row.plan_hash == plan.hash]
    if earlier and earlier[-1].hardware_class:
        return earlier[-1].hardware_class
    if plan.classes is not None:
        return MIXED
    online = needs.equipped(db, plan.needs, online) or online
    if len(online) > 1:
        raise InputError(
            "several hardware classes are online, and a campaign runs on one; choose with "
            + " or ".join(f"{argument('hardware_class')} {name}" for name in online)
            + ', or use them all with classes = "any" under [hardware]'
        )
    return online[0] if online else None


def submit(
    db: Database,
    campaign: Campaign,
    hardware_class: str | None,
    ship_instances: bool,
    priority: int = 0,
    keep: Keep = KEEP_NOTHING,
    attended: bool = False,
) -> int:
    """Returns the campaign's id. The same plan with the same files is the same campaign, and goes on where it was.

    `ship_instances` says that it runs on a cluster, and `attended` that the submitter will wait for it there.
    """
    plan = recognise(db, campaign.plan, keep)
    check_scales(plan)
    shipped = campaign.sources | (_instance_files(plan) if ship_instances and not plan.shared else {})
    files.upload(db, shipped)
    if ship_instances:
        evidence = reuse.look_on_cluster(db, plan, campaign.sources, hardware_class)
    else:
        evidence = reuse.look_here(db, plan, campaign.sources)
    origin = digests.of_value([socket.gethostname(), str(campaign.path)])[:16]
    if plan.ablation:  # it replaces only another of the same algorithms
        origin = f"{campaigns.ABLATION}{origin} {digests.of_value(sorted(plan.algorithms))[:16]}"
    with db.transaction():
        campaigns.lock_name(db, plan.name)
        same = same_plan(db, plan, hardware_class)
        verdict = reuse.review(db, plan, evidence, keep, same)
        if row := _to_go_on_with(db, plan, same, verdict):
            campaign_id, revision = row.id, row.revision + 1
            campaigns.update(
                db, row.id, revision=revision, origin=origin, priority=priority, hardware_class=hardware_class
            )
            campaigns.touch(db, row.id)
            lines.set_needs(db, row.id, plan.needs)
            _note_classes(db, row.id, plan, hardware_class)
            if plans.load(db, row.id).report != plan.report:
                campaigns.discard_report(db, row.id)
            reuse.apply(db, row.id, verdict)
            resume(db, row, plan)
        else:
            campaign_id = create(db, plan, origin, priority, hardware_class)
            _note_classes(db, campaign_id, plan, hardware_class)
            reuse.apply(db, campaign_id, verdict)
            _begin(db, campaign_id, plan)
        plans.save(db, campaign_id, plan)
        files.link(db, campaign_id, shipped)
        conclude_review(db, campaign_id, plan, verdict)
        if attended:
            asking.attend(db, campaign_id)
        for other in campaigns.named(db, plan.name):
            if (
                other.id != campaign_id
                and other.origin == origin
                and (other.plan_hash != plan.hash or other in same)
            ):
                states.supersede(db, other.id)
    return campaign_id


def _note_classes(db: Database, campaign_id: int, plan: Plan, hardware_class: str | None) -> None:
    if hardware_class == MIXED:
        campaigns.update(db, campaign_id, classes=list(plan.classes or ()), class_wait=plan.class_wait or 0.0)


def same_plan(db: Database, plan: Plan, hardware_class: str | None) -> list[CampaignRecord]:
    """The campaigns of this name and plan that can run on this class, the latest last."""
    namesakes = campaigns.named(db, plan.name)
    return [
        row
        for row in namesakes
        if row.plan_hash == plan.hash and row.hardware_class in (hardware_class, None)
    ]


def conclude_review(db: Database, campaign_id: int, plan: Plan, verdict: Review) -> None:
    """Once the campaign has its cells: give them the runs that hold, and say what the others cost."""
    row = campaigns.get(db, campaign_id)
    if row.hardware_class and row.state != CampaignState.DONE:
        placement.adopt(db, campaign_id, row.hardware_class)
    if any(one.despite for one in verdict.accepted.values()):
        campaigns.discard_report(db, campaign_id)  # which must now say so
    confirmatory.judge_files(db, campaign_id, plan, verdict)
    if plan.ablation:
        ablations.note_changes(db, campaign_id, plan, verdict)
    earlier = [other for other in campaigns.named(db, plan.name) if other.id != campaign_id]
    reruns.announce(db, row, plan, verdict, earlier if row.state != CampaignState.DONE else [])


def _to_go_on_with(
    db: Database, plan: Plan, same: Sequence[CampaignRecord], verdict: Review
) -> CampaignRecord | None:
    """One whose runs all hold, and whose algorithms have these names. Otherwise a new one takes the runs that do."""
    for row in sorted(same, key=lambda row: (row.state != CampaignState.DONE, -row.touched_at)):
        used = read_counts.in_use(db, row.id)
        unsure = verdict.undecided if row.state == CampaignState.DONE else set()
        if (
            used.isdisjoint(verdict.stale)
            and used.isdisjoint(unsure)
            and _names(plans.load(db, row.id)) == _names(plan)
        ):
            return row
    return None


def _names(plan: Plan) -> list[tuple[str, str]]:
    return [(name, identity.of_algorithm(one)) for name, one in plan.algorithms.items()]


def submit_cells(
    db: Database,
    plan: Plan,
    hardware_class: str,
    *,
    setups: Mapping[str, Setup],
    chosen: Iterable[tuple[str, str, int]],
    shipped: Mapping[str, Path],
    changes: Sequence[str],
) -> int:
    """A campaign of just the chosen test cells, each an entrant, an instance and a seed. Returns its id."""
    files.upload(db, shipped)
    index = {instance.name: number for number, instance in enumerate(plan.instances)}
    with db.transaction():
        campaign_id = create(db, plan, origin="", priority=0, hardware_class=hardware_class)
        states.start_testing(db, campaign_id)
        campaigns.update(db, campaign_id, changes=list(changes))
        plans.save(db, campaign_id, plan)
        keys, ids = CellKeys(plan), cells.add_setups(db, campaign_id, Phase.TEST, list(setups.values()))
        id_of = dict(zip(setups, ids, strict=True))
        for name, setup in setups.items():
            keys.add(id_of[name], setup)
        grid = (
            new_cell(keys, id_of[entrant], index[instance], int(seed), position)
            for position, (entrant, instance, seed) in enumerate(chosen)
        )
        cells.add_grid(db, campaign_id, grid)
    return campaign_id


def create(db: Database, plan: Plan, origin: str, priority: int, hardware_class: str | None) -> int:
    changes = [*confirmatory.since_reported(db, plan), *confirmatory.repeats(db, plan, hardware_class)]
    campaign_id = campaigns.create(
        db,
        name=plan.name,
        origin=origin,
        plan_hash=plan.hash,
        state=states.FIRST_STATE,
        phase=states.FIRST_PHASE,
        hardware_class=hardware_class,
        threads=plan.limits.threads,
        priority=priority,
        changes=list(dict.fromkeys(changes)),
    )
    lines.set_needs(db, campaign_id, plan.needs)
    return campaign_id


def resume(db: Database, row: CampaignRecord, plan: Plan) -> None:
    # With stop_early = false, a campaign may be done although an algorithm never ran soundly.
    at_rest = not row.state.is_unfinished and (row.state != CampaignState.DONE or not plan.stop_early)
    afresh = rereading.brings_changes(db, row.id, plan) or (at_rest and cells.is_false_start(db, row.id))
    if row.state == CampaignState.DONE and not afresh:
        return
    with db.transaction():
        changes = [*row.changes, *confirmatory.since_reported(db, plan)]
        states.reopen(db, row.id, list(dict.fromkeys(changes)))
        if afresh:
            begin_again(db, row.id, plan)


def begin_again(db: Database, campaign_id: int, plan: Plan) -> None:
    deletion.clear(db, campaign_id)
    _begin(db, campaign_id, plan)


def begin_confirmation(
    db: Database, campaign_id: int, plan: Plan, finalists: Mapping[str, Sequence[Variant]]
) -> None:
    """Within a transaction: make the test grid, unless that has been done."""
    if not states.start_testing(db, campaign_id):
        return
    chosen = entrants.confirmation_entrants(plan, finalists)
    setups = [make_setup(plan, variant, name) for name, variant in chosen.items()]
    keys, ids = CellKeys(plan), cells.add_setups(db, campaign_id, Phase.TEST, setups)
    for setup_id, setup in zip(ids, setups, strict=True):
        keys.add(setup_id, setup)
    if (hardware_class := campaigns.get(db, campaign_id).hardware_class) == MIXED:
        cells.withdraw(db, cells.open_ids(db, campaign_id))  # a race's, whose positions mean something else
        campaigns.update(db, campaign_id, cells_together=len(ids) * len(plan.seeds))
    cells.add_grid(db, campaign_id, confirmation_grid(plan, keys, ids))
    if hardware_class:
        placement.adopt(db, campaign_id, hardware_class)


def _begin(db: Database, campaign_id: int, plan: Plan) -> None:
    states.start_tuning(db, campaign_id, cells_to_come=sum(entrants.most_cells(plan)))
    if not entrants.races(plan):
        begin_confirmation(db, campaign_id, plan, {})


def _instance_files(plan: Plan) -> dict[str, Path]:
    every = [file for instance in plan.instances for file in instance.files]
    for file in every:
        if file.stored.size > MAX_SHIPPED_INSTANCE:
            raise InputError(
                f"{file.path} is larger than the {MAX_SHIPPED_INSTANCE // 10**9} GB that can be sent to workers; "
                "keep the instances on a path that they all see, and set instances.shared = true"
            )
    return {file.stored.sha256: Path(file.path) for file in every}
