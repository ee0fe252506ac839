"""`solverbench.report`."""

from solverbench.api import databases, results
from solverbench.api.arguments import PathLike, own_errors
from solverbench.api.results import Results
from solverbench.api.store import Store


@own_errors()
def report(
    source: PathLike | int | None = None,
    *,
    out: PathLike | bool | None = True,
    figures: bool = True,
    provisional: bool = False,
    store: PathLike | None = None,
    cluster: PathLike | None = None,
) -> Results:
    """Analyse a stored campaign or a bundle, and write its report. No solver is run.

    Args:
        source: A campaign's name or id, or a bundle's path. By default the store's only campaign.
        out: The report's folder, by default NAME-results. None writes nothing.
        figures: False writes only runs.csv and report.json.
        provisional: Use an unfinished grid, which makes the campaign exploratory for good.
        store: The store's folder. By default as for `open`.
        cluster: A cluster.toml, in place of `store`.

    Returns:
        The results, whose `report` is the file that was written.
    """
    if path := results.bundle_path(source):
        return results.of_bundle(path).write(out, figures)
    with Store(databases.existing(store, cluster)) as opened:
        name = None if source is None else str(source)
        return opened.results(name, provisional=provisional).write(out, figures)
