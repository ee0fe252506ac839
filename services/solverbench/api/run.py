"""`solverbench.run`."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from solverbench.api import building, databases, loading, needs, store_folder
from solverbench.api.arguments import PathLike, own_errors, path_of, report_folder
from solverbench.api.loading import CampaignSource
from solverbench.api.local import run_here
from solverbench.api.preflight import with_features_of_sources
from solverbench.api.progress import Listener, following
from solverbench.api.submit import keep_of, send
from solverbench.errors import InputError, argument
from solverbench.lifecycle import submission

if TYPE_CHECKING:
    from solverbench.api.results import Results


@own_errors()
def run(
    campaign: CampaignSource,
    *,
    slots: int | None = None,
    out: PathLike | bool | None = None,
    store: PathLike | None = None,
    cluster: PathLike | None = None,
    figures: bool = True,
    oversubscribe: bool = False,
    has: needs.Amounts = None,
    pool: needs.Amounts = None,
    hardware_class: str | None = None,
    priority: int = 0,
    keep_despite: PathLike | Iterable[PathLike] = (),
    keep_unobserved: bool = False,
    progress: bool | Listener = False,
) -> "Results":
    """Run a campaign to its end. Cells that the store already holds are not run again.

    Ctrl-C ends the running cells and raises KeyboardInterrupt; the same call then goes on where it was.
    On a cluster it only ends the wait.

    Args:
        campaign: A campaign file, or a dictionary with its keys, whose paths start in the current folder.
        slots: Cells at a time on this machine. By default, one for each free core.
        out: A folder for the report, or True for NAME-results. By default none is written.
        store: The folder that keeps the runs. By default .solverbench, beside the campaign file.
        cluster: A cluster.toml, to run there in place of this machine.
        figures: False leaves only runs.csv and report.json in the report.
        oversubscribe: Allow more slots than cores.
        has: This machine's devices, for the algorithms' `needs`, such as {"gpu": 2}.
        pool: The seats of each licence, such as {"gurobi": 4}.
        hardware_class: On a cluster, as for `submit`.
        priority: On a cluster, as for `submit`.
        keep_despite: Files or globs whose changes you know to be harmless. Stored runs are kept, and the
            report says so.
        keep_unobserved: Reuse stored runs of which it is not known what they read.
        progress: True shows a bar on stderr.

    Returns:
        The results, with `runs` and `analysis`. Their `reruns` say which changed files made cells run again.

    Raises:
        InputError: The campaign or an argument is wrong.
        SolverbenchError: The campaign failed or was cancelled.
    """
    databases.refuse_both(store, cluster)
    keep = keep_of(keep_despite, keep_unobserved)
    if cluster:
        if slots is not None:
            raise InputError(argument("slots"), "a cluster's workers choose their own; leave it out")
        needs.refuse_on_cluster(has, pool)
        settings, loaded = databases.load_cluster(cluster), loading.load(campaign)
        folder = report_folder(out, loaded.plan.name)
        submitted = send(loaded, settings, hardware_class, priority, keep, attended=True)
        if isinstance(progress, Listener):
            progress.submitted(submitted)
        return submitted.wait(out=folder, figures=figures, progress=progress)
    if hardware_class is not None:
        raise InputError(argument("hardware_class"), f"this goes with {argument('cluster')}")

    loaded = loading.load(campaign)
    home = path_of("store", store) if store else store_folder.for_campaign(loaded.path, loaded.plan.name)
    threads = loaded.plan.limits.threads
    with needs.reserve(
        slots, threads, oversubscribe, needs.for_this_machine(loaded.plan, has, pool)
    ) as cores:
        folder = report_folder(out, loaded.plan.name)
        if loaded.plan.archives:
            building.build_all(loaded, cores, progress.building if isinstance(progress, Listener) else None)
            loaded = with_features_of_sources(loaded, built=True)
        with databases.in_folder(home) as db, following(db, progress) as follower:
            enter = partial(submission.submit, db, loaded, ship_instances=False, keep=keep)
            campaign_id, analysis = run_here(db, home, cores, threads, enter, follower.tick)
            follower.finish(campaign_id)
    from solverbench.api.results import at_the_end  # with pandas, which the first cell need not wait for

    with db:
        return at_the_end(db, campaign_id, folder, figures, analysis)
