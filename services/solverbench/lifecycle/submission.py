"""Freezing a campaign in a store, or finding it there again."""

import socket
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from solverbench.campaign import digests, entrants
from solverbench.campaign.cells import Setup, confirmation_grid, make_setup, new_cell
from solverbench.campaign.file.load import Campaign, load_campaign
from solverbench.campaign.identity import CellKeys
from solverbench.campaign.plan import Plan
from solverbench.campaign.problems.checks import check_scales
from solverbench.campaign.programs import outside
from solverbench.campaign.upgrade import as_continuation
from solverbench.errors import InputError, argument
from solverbench.lifecycle import confirmatory, states
from solverbench.store import campaigns, cells, deletion, files, plans, queue, workers
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState, Phase
from solverbench_analysis.racing.settings import Variant
from solverbench_analysis.wording import suggestion

MAX_SHIPPED_INSTANCE = 2 * 10**9


def choose_class(db: Database, plan: Plan, wanted: str | None) -> str | None:
    """The hardware class for a campaign on a cluster. None: it will bind to the first that joins."""
    online = [row.hardware_class for row in workers.classes_online(db) if row.threads == plan.limits.threads]
    if wanted is not None:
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
    if len(online) > 1:
        raise InputError(
            "several hardware classes are online, and a campaign runs on one; choose with "
            + " or ".join(f"{argument('hardware_class')} {name}" for name in online)
        )
    return online[0] if online else None


def knowing_logs(db: Database, campaign: Campaign) -> Campaign:
    """Loaded again, if the store's workers have seen runs write a file that was taken for an input here."""
    inputs = {path for code in campaign.plan.codes for path, digest in code.outside.items() if digest}
    news = {
        path: stand_in
        for path in inputs
        if not outside.is_output(path) and (stand_in := campaigns.written(db, path)) is not None
    }
    for path, stand_in in news.items():
        outside.learn(path, stand_in)
    return load_campaign(campaign.path, campaign.plan.source) if news else campaign


def recognise(db: Database, plan: Plan) -> Plan:
    """The plan as the store knows it, if an earlier release stored or reported it."""
    continuations = (as_continuation(plan, stored) for stored in plans.upgraded(db))
    return next(filter(None, continuations), plan)


def submit(
    db: Database, campaign: Campaign, hardware_class: str | None, ship_instances: bool, priority: int = 0
) -> int:
    """Returns the campaign's id. The same plan again is the same campaign, and goes on where it was."""
    plan = recognise(db, campaign.plan)
    check_scales(plan)
    shipped = campaign.sources | (_instance_files(plan) if ship_instances and not plan.shared else {})
    files.upload(db, shipped)
    origin = digests.of_value([socket.gethostname(), str(campaign.path)])[:16]
    with db.transaction():
        campaigns.lock_name(db, plan.name)
        namesakes = campaigns.named(db, plan.name)
        same = [
            row
            for row in namesakes
            if row.plan_hash == plan.hash and row.hardware_class in (hardware_class, None)
        ]
        if same:
            campaign_id = same[-1].id
            campaigns.update(
                db,
                campaign_id,
                revision=same[-1].revision + 1,
                origin=origin,
                priority=priority,
                hardware_class=hardware_class,
            )
            campaigns.touch(db, campaign_id)
            resume(db, same[-1], plan)
        else:
            campaign_id = create(db, plan, origin, priority, hardware_class)
            _begin(db, campaign_id, plan)
        plans.save(db, campaign_id, plan)
        files.link(db, campaign_id, shipped)
        for row in namesakes:
            if row.id != campaign_id and row.origin == origin and row.plan_hash != plan.hash:
                states.supersede(db, row.id)
    return campaign_id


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
    return campaigns.create(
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


def resume(db: Database, row: CampaignRecord, plan: Plan) -> None:
    # With stop_early = false, a campaign may be done although an algorithm never ran soundly.
    at_rest = not row.state.is_unfinished and (row.state != CampaignState.DONE or not plan.stop_early)
    afresh = at_rest and cells.is_false_start(db, row.id)
    if row.state == CampaignState.DONE and not afresh:
        return
    with db.transaction():
        changes = [*row.changes, *confirmatory.since_reported(db, plan)]
        states.reopen(db, row.id, list(dict.fromkeys(changes)))
        if afresh:
            deletion.clear(db, row.id)
            _begin(db, row.id, plan)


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
    cells.add_grid(db, campaign_id, confirmation_grid(plan, keys, ids))
    if hardware_class := campaigns.get(db, campaign_id).hardware_class:
        queue.adopt(db, campaign_id, hardware_class)


def _begin(db: Database, campaign_id: int, plan: Plan) -> None:
    states.start_tuning(db, campaign_id, cells_to_come=sum(entrants.most_cells(plan)))
    if not entrants.races(plan):
        begin_confirmation(db, campaign_id, plan, {})


def _instance_files(plan: Plan) -> dict[str, Path]:
    for instance in plan.instances:
        if instance.size > MAX_SHIPPED_INSTANCE:
            raise InputError(
                f"{instance.path} is larger than the {MAX_SHIPPED_INSTANCE // 10**9} GB that can be sent to workers; "
                "keep the instances on a path that they all see, and set instances.shared = true"
            )
    return {instance.sha256: Path(instance.path) for instance in plan.instances if not instance.problem}
