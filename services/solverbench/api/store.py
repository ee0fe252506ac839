"""`solverbench.open`. Pandas and pydantic are imported only by what needs them, so that `status` is quick."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Self

from solverbench.api import databases, monitoring, notebook
from solverbench.api.arguments import PathLike, own_errors, path_of, whole_number
from solverbench.api.monitoring import Status
from solverbench.api.steering import Steering
from solverbench.monitor import fleet, lookup
from solverbench.store.database import Database
from solverbench.store.records import CampaignState

if TYPE_CHECKING:
    import pandas as pd

    from solverbench.api.function_problems import AnimationFile
    from solverbench.api.logs import RunLog
    from solverbench.api.results import Results


@own_errors()
def open(store_or_cluster: PathLike | None = None) -> "Store":
    """Open the runs that are kept on this machine or on a cluster.

    Args:
        store_or_cluster: A store's folder, or a cluster.toml. By default the cluster in SOLVERBENCH_CLUSTER,
            or else .solverbench in the current folder.

    Returns:
        The store. Use it in a `with` block, or close it when you are done.
    """
    if store_or_cluster is None:
        return Store(databases.existing(None, None))
    path = path_of("store_or_cluster", store_or_cluster)
    if path.name == databases.STORE_FILE:
        path = path.parent
    is_cluster = path.is_file() or (path.suffix == ".toml" and not path.is_dir())
    return Store(databases.existing(None, path) if is_cluster else databases.existing(path, None))


class Store(Steering):
    """The campaigns in a store, and their runs.

    A `campaign` is a name, which stands for its latest submission, or an id. It may be left out if there is
    only one. Each look at test results is remembered. For an unfinished grid it needs `provisional=True`, and
    makes the campaign exploratory for good.
    """

    def __init__(self, db: Database) -> None:
        self._db = db

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Give the connection back."""
        self._db.close()

    @own_errors()
    def runs(
        self,
        campaign: str | int | None = None,
        *,
        algorithm: str | None = None,
        instance: str | None = None,
        phase: str | None = None,
        trajectories: bool = False,
        output: bool = False,
        solutions: bool = False,
        every: bool = False,
        provisional: bool = False,
    ) -> "pd.DataFrame":
        """The runs of one campaign, or by default of all that are finished.

        Args:
            algorithm, instance, phase: Keep only the runs with this value in that column.
            trajectories: Add `trajectory`: a DataFrame of time, evaluations and objective, or None.
            output: Add `stdout` and `stderr`.
            solutions: Add `solution`: the bytes that the solver wrote, or None. See also `points`.
            every: With no campaign named, take the earlier submissions under each name too.
            provisional: Take unfinished campaigns too.

        Returns:
            A row for each run in each campaign: `campaign`, `campaign_id`, and the columns of runs.csv.
        """
        from solverbench.api.run_tables import Extras, run_table

        if campaign is None:
            current = lookup.current(self._db, every)
            chosen = [one for one in current if provisional or one.state == CampaignState.DONE]
        else:
            chosen = [self._find(campaign)]
        wanted = {"algorithm": algorithm, "instance": instance, "phase": phase}
        return run_table(self._db, chosen, wanted, Extras(trajectories, output, solutions), provisional)

    @own_errors()
    def results(self, campaign: str | int | None = None, *, provisional: bool = False) -> "Results":
        """Analyse a campaign, and return what `run` returns. Nothing is run or written."""
        from solverbench.api.results import of_campaign

        return of_campaign(self._db, self._find(campaign), provisional)

    @own_errors()
    def status(self, campaign: str | int | None = None, *, every: bool = False) -> Status:
        """The progress of one campaign, or by default of all; with `every`, of earlier submissions too."""
        return monitoring.status(self._db, None if campaign is None else str(campaign), every)

    @own_errors()
    def workers(self) -> list[fleet.Worker]:
        """The workers, with their class, slots, speed, health and current cells."""
        return monitoring.workers(self._db)

    @own_errors()
    def logs(
        self,
        campaign: str | int | None = None,
        *,
        run: int | None = None,
        algorithm: str | None = None,
        instance: str | None = None,
        seed: int | None = None,
        status: str | None = None,
        most: int = 1,
        provisional: bool = False,
    ) -> "list[RunLog]":
        """The command, outcome and output of the latest `most` runs that match, the latest first.

        Failed runs and tuning runs can always be read. Other runs of an unfinished grid come as `withheld`,
        with their status alone, unless `provisional` is given.
        """
        from solverbench.api.logs import as_data
        from solverbench.monitor.logs import find_logs

        found, most = self._find(campaign), whole_number("most", most, 1)
        run, seed = (
            None if value is None else whole_number(name, value, 0, 2**62)
            for name, value in (("run", run), ("seed", seed))
        )
        logs = find_logs(self._db, found, most, run, algorithm, instance, seed, status)
        return as_data(self._db, found, logs, provisional)

    @own_errors()
    def points(
        self,
        campaign: str | int | None = None,
        *,
        problem: str | None = None,
        algorithms: Sequence[str] = (),
        seed: int | None = None,
        task: str | None = None,
        populations: bool = False,
        provisional: bool = False,
    ) -> "Iterator[pd.DataFrame]":
        """The best point or front of each test run on a function problem, or with `populations` all stored.

        Returns:
            A table for each run and task, read as you go. They share their columns, so `pd.concat` joins them.
        """
        from solverbench.api.function_problems import point_tables
        from solverbench.results.problems.points import RunFilter

        choice = RunFilter(problem, _names(algorithms), seed, task)
        return point_tables(self._db, self._find(campaign), choice, populations, provisional)

    @own_errors()
    def animate(
        self,
        campaign: str | int | None = None,
        *,
        problem: str | None = None,
        algorithms: Sequence[str] = (),
        seed: int | None = None,
        task: str | None = None,
        out: PathLike | None = None,
        side_by_side: bool = False,
        frames: int | None = None,
        fps: float = 6,
        provisional: bool = False,
    ) -> "AnimationFile":
        """Film runs on a function problem: by default the first problem, task and seed.

        Args:
            out: A .gif or .mp4 file. By default NAME.gif.
            side_by_side: Give each algorithm its own panels.
            frames, fps: How many frames in all, and how many a second.

        Returns:
            The file's `path` and `title`.
        """
        from solverbench.api.function_problems import animate
        from solverbench.results.problems.points import RunFilter

        return animate(
            self._db,
            self._find(campaign),
            RunFilter(problem, _names(algorithms), seed, task),
            None if out is None else path_of("out", out),
            frames=None if frames is None else whole_number("frames", frames, 2, 500),
            fps=fps,
            side_by_side=side_by_side,
            provisional=provisional,
        )

    def __repr__(self) -> str:
        return f"<Store: {self._db.name}>"

    def _repr_html_(self) -> str:
        return notebook.card(self._db.name) + self.status()._repr_html_()


def _names(names: Sequence[str]) -> Sequence[str]:
    return (names,) if isinstance(names, str) else names
