"""Workers that come and go with the work."""

import getpass
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from solverbench.api.arguments import own_errors, whole_number
from solverbench.api.services import as_service
from solverbench.errors import InputError, argument

MOST_JOBS = 10_000
SHORTEST_IDLE = 4.0


@own_errors()
def scale(
    cluster: Path | None,
    *,
    max_jobs: int,
    cores: int = 1,
    idle: str | float = "2m",
    sbatch_options: Sequence[str] = (),
    setup: Sequence[str] = (),
    worker_options: str = "",
    has: Mapping[str, int] | None = None,
    name: str | None = None,
    folder: Path | None = None,
) -> None:
    """Keep up to `max_jobs` workers in Slurm, as the waiting cells need them, until interrupted."""
    from solverbench.api.databases import cluster_path, load_cluster
    from solverbench.api.times import duration_of
    from solverbench.hosting.scaling import slurm
    from solverbench.hosting.scaling.job_script import JobTerms
    from solverbench.hosting.scaling.scaler import run_scaler
    from solverbench.settings.folders import cache_folder

    max_jobs = whole_number("max_jobs", max_jobs, 1, MOST_JOBS)
    if (seconds := duration_of("idle", idle)) < SHORTEST_IDLE:
        raise InputError(argument("idle"), f"a job needs at least {SHORTEST_IDLE:g} s to notice and to end")
    try:
        worker_words = shlex.split(worker_options)
    except ValueError as error:
        raise InputError(argument("worker_options"), str(error).lower()) from None
    settings = load_cluster(cluster)
    terms = JobTerms(
        cluster_file=cluster_path(cluster).absolute(),
        folder=(folder or cache_folder() / "slurm").absolute(),
        idle=seconds,
        cores=whole_number("cores", cores, 1, 4096),
        sbatch_options=tuple(sbatch_options),
        setup=tuple(setup),
        worker_options=worker_words,
        has=dict(has or {}),
    )
    slurm.require_commands()
    terms.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # With the user's name, since each sees and cancels only their own jobs.
    full_name = getpass.getuser() + (f"/{name}" if name else "")
    with suppress(KeyboardInterrupt), as_service(settings) as db:
        run_scaler(db, settings, full_name, terms, max_jobs)
