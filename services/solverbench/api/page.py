"""What the web page needs of the API: signing in to steer, and the files that take an analysis to make."""

from pathlib import Path

from solverbench.api import databases
from solverbench.api.arguments import PathLike, own_errors
from solverbench.monitor import sign_in
from solverbench.settings.cluster_file import Cluster
from solverbench.store import campaigns, sign_ins
from solverbench.store.database import Database


@own_errors()
def sign_in_code(cluster: PathLike | None) -> tuple[str, str | None]:
    """A code to type on the page, and the page's address if the cluster file gives it."""
    settings = databases.load_cluster(cluster)
    with databases.of_cluster(settings) as db:
        return sign_in.new_code(db), settings.web_url


@own_errors()
def sign_everyone_out(cluster: PathLike | None) -> None:
    with databases.of_cluster(databases.load_cluster(cluster)) as db:
        sign_ins.revoke_all(db)


@own_errors()
def write_download(cluster: Cluster, campaign_id: int, name: str, folder: Path) -> None:
    """Write bundle.zip, runs.csv or report.json as the commands do, and under their rule for a look at results.

    It has a connection of its own, so that the page goes on answering meanwhile.
    """
    from solverbench.api import results
    from solverbench.results.bundle.contents import write_bundle
    from solverbench.store import plans

    with Database.of_cluster(cluster) as db:
        found = results.of_campaign(db, campaigns.get(db, campaign_id), provisional=False)
        if name == "bundle.zip":
            plan = plans.load(db, campaign_id)
            write_bundle(folder / name, db, campaign_id, plan, found.analysis, inputs=False, outputs=False)
        else:
            found.write(folder, figures=False)
