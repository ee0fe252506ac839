"""`solverbench.ablate`."""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from solverbench.api import building, databases, needs, results, store_folder
from solverbench.api.ablation import Ablation, folder_for
from solverbench.api.arguments import PathLike, own_errors, path_of, whole_number
from solverbench.api.local import run_here
from solverbench.api.progress import Listener, following
from solverbench.api.submit import keep_of, send, wait_for_the_end
from solverbench.campaign import ablation
from solverbench.campaign.file.load import MAX_CELLS, Campaign, load_campaign
from solverbench.errors import InputError, argument
from solverbench.lifecycle import submission
from solverbench.lifecycle.ablations import changes_noted, with_stored_files
from solverbench.lifecycle.reuse import Keep
from solverbench.monitor import lookup
from solverbench.results.ablation import measured_paths
from solverbench.store import campaigns, plans, workers
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState


@own_errors()
def ablate(
    campaign: PathLike | int | None = None,
    *,
    algorithm: str | None = None,
    start: Mapping[str, Any] | None = None,
    budget: int | None = None,
    out: PathLike | bool | None = None,
    figures: bool = True,
    slots: int | None = None,
    oversubscribe: bool = False,
    has: needs.Amounts = None,
    pool: needs.Amounts = None,
    store: PathLike | None = None,
    cluster: PathLike | None = None,
    hardware_class: str | None = None,
    priority: int = 0,
    keep_despite: PathLike | Iterable[PathLike] = (),
    keep_unobserved: bool = False,
    progress: bool | Listener = False,
) -> Ablation:
    """Race the path from the default configuration to a stored campaign's winner, one change at a time.

    It runs on tuning instances only, and leaves the campaign as it is. Stored runs are reused, so after an
    interruption the same call goes on where it was.

    Args:
        campaign: A campaign's name, id or file. By default the store's only campaign.
        algorithm: One of the tuned algorithms. By default each.
        start: Values to start from, in place of the defaults.
        budget: The most runs for each algorithm. By default as many as its tuning took, and at least 30 for
            each configuration on the path.
        out: A folder for its files, or True for NAME-ablation. By default none are written.
        figures: False writes only ablation.csv and ablation.json.
        store: The store's folder. By default as for `open`.
        cluster: A cluster.toml, in place of `store`.
        hardware_class: On a cluster. By default the campaign's, if that is online.
        slots, oversubscribe, has, pool, priority, keep_despite, keep_unobserved, progress: As for `run`.

    Returns:
        The ablation, with `steps` and `figure()`.

    Raises:
        InputError: No algorithm was tuned, none has a default, or an argument is wrong.
        SolverbenchError: The ablation failed or was cancelled.
    """
    databases.refuse_both(store, cluster)
    budget = None if budget is None else whole_number("budget", budget, 1, MAX_CELLS)
    if start is not None and not isinstance(start, Mapping):
        raise InputError(
            argument("start"), f"{start!r:.80} is not a dictionary of parameters and their values"
        )
    keep = keep_of(keep_despite, keep_unobserved)
    on_cluster = bool(cluster or (store is None and os.environ.get(databases.CLUSTER_VARIABLE)))
    if on_cluster and slots is not None:
        raise InputError(argument("slots"), "a cluster's workers choose their own; leave it out")
    if on_cluster:
        needs.refuse_on_cluster(has, pool)
    if hardware_class is not None and not on_cluster:
        raise InputError(argument("hardware_class"), f"this goes with {argument('cluster')}")
    name, file = _name_and_file(campaign)
    home = None if on_cluster else _home(store, name, file)

    with databases.existing(home, cluster) as db:
        row = lookup.find(db, name)
        plan = plans.load(db, row.id)
        planned = ablation.planned(plan, row.id, campaigns.races_of(db, row.id), algorithm, start, budget)
        if not planned.paths:
            return Ablation(row.name, {}, planned.notes)
        folder = folder_for(out, row.name)
        with with_stored_files(db, ablation.plan_of(plan, planned)) as derived:
            if home:
                devices = needs.for_this_machine(derived.plan, has, pool)
                own_id = _run_here(db, home, derived, slots, oversubscribe, devices, keep, progress)
            else:
                settings, chosen = databases.load_cluster(cluster), hardware_class or _class_online(db, row)
                submitted = send(derived, settings, chosen, priority, keep, attended=True)
                if isinstance(progress, Listener):
                    progress.submitted(submitted)
                wait_for_the_end(db, own_id := submitted.id, progress)
        if (ended := campaigns.get(db, own_id)).state != CampaignState.DONE:
            raise results.why_it_stopped(ended)
        paths = {path.algorithm: path for path in measured_paths(db, own_id, plans.load(db, own_id))}
        notes = (*planned.notes, *filter(None, [changes_noted(db, own_id)]))
    return Ablation(row.name, paths, notes, own_id).write(folder, figures)


def _name_and_file(campaign: PathLike | int | None) -> tuple[str | None, Path | None]:
    if campaign is None or isinstance(campaign, int):
        return None if campaign is None else str(campaign), None
    path = path_of("campaign", campaign)
    if path.suffix.lower() == ".toml" and (path.is_file() or not isinstance(campaign, str)):
        loaded = load_campaign(path)
        return loaded.plan.name, loaded.path
    if results.bundle_path(campaign):
        raise InputError(f"{path} is no campaign file; an ablation runs in the store that holds the campaign")
    return str(campaign), None


def _home(store: PathLike | None, name: str | None, file: Path | None) -> Path:
    if store:
        return path_of("store", store)
    return store_folder.for_campaign(file, name) if file and name else store_folder.nearest()


def _class_online(db: Database, campaign: CampaignRecord) -> str | None:
    online = {one.hardware_class for one in workers.classes_online(db)}
    return campaign.hardware_class if campaign.hardware_class in online else None


def _run_here(
    db: Database,
    home: Path,
    derived: Campaign,
    slots: int | None,
    oversubscribe: bool,
    devices: needs.Amounts,
    keep: Keep,
    progress: bool | Listener,
) -> int:
    threads = derived.plan.limits.threads
    with needs.reserve(slots, threads, oversubscribe, devices) as cores, following(db, progress) as follower:
        if derived.plan.archives:
            building.build_all(derived, cores, progress.building if isinstance(progress, Listener) else None)
        enter = partial(submission.submit, db, derived, ship_instances=False, keep=keep)
        campaign_id, _ = run_here(db, home, cores, threads, enter, follower.tick)
        follower.finish(campaign_id)
    return campaign_id
