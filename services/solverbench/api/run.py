"""`solverbench.run`."""

from functools import partial
from typing import TYPE_CHECKING

from solverbench.api import databases, loading
from solverbench.api.arguments import PathLike, own_errors, path_of, report_folder, reserve_cores
from solverbench.api.loading import CampaignSource
from solverbench.api.local import run_here
from solverbench.api.progress import Listener, following
from solverbench.api.submit import send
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
    hardware_class: str | None = None,
    priority: int = 0,
    progress: bool | Listener = False,
) -> "Results":
    """Run a campaign to its end. Cells that the store already holds are not run again.

    Ctrl-C ends the running cells and raises KeyboardInterrupt; the same call then goes on where it was.
    On a cluster it only ends the wait.

    Args:
        campaign: A campaign file, or a dictionary with its keys, whose paths start in the current folder.
        slots: Cells at a time on this machine. By default, one for each free core.
        out: A folder for the report, or True for NAME-results. By default none is written.
        store: The folder that keeps the runs. By default .solverbench.
        cluster: A cluster.toml, to run there in place of this machine.
        figures: False leaves only runs.csv and report.json in the report.
        oversubscribe: Allow more slots than cores.
        hardware_class: On a cluster, as for `submit`.
        priority: On a cluster, as for `submit`.
        progress: True shows a bar on stderr.

    Returns:
        The results, with `runs` and `analysis`.

    Raises:
        InputError: The campaign or an argument is wrong.
        SolverbenchError: The campaign failed or was cancelled.
    """
    databases.refuse_both(store, cluster)
    if cluster:
        if slots is not None:
            raise InputError(argument("slots"), "a cluster's workers choose their own; leave it out")
        settings, loaded = databases.load_cluster(cluster), loading.load(campaign)
        folder = report_folder(out, loaded.plan.name)
        submitted = send(loaded, settings, hardware_class, priority)
        if isinstance(progress, Listener):
            progress.submitted(submitted)
        return submitted.wait(out=folder, figures=figures, progress=progress)
    if hardware_class is not None:
        raise InputError(argument("hardware_class"), f"this goes with {argument('cluster')}")

    loaded = loading.load(campaign)
    home, threads = path_of("store", store or databases.DEFAULT_STORE), loaded.plan.limits.threads
    with reserve_cores(slots, threads, oversubscribe) as cores:
        folder = report_folder(out, loaded.plan.name)
        with databases.in_folder(home) as db, following(db, progress) as follower:
            enter = partial(submission.submit, db, submission.knowing_logs(db, loaded), ship_instances=False)
            campaign_id, analysis = run_here(db, home, cores, threads, enter, follower.tick)
            follower.finish(campaign_id)
    from solverbench.api.results import at_the_end  # with pandas, which the first cell need not wait for

    with db:
        return at_the_end(db, campaign_id, folder, figures, analysis)
