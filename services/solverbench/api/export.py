"""`solverbench.export`."""

from collections.abc import Callable, Iterable
from pathlib import Path

from solverbench.api import databases, results
from solverbench.api.arguments import PathLike, file_name, own_errors, path_of, patterns_of
from solverbench.errors import InputError, SolverbenchError, argument
from solverbench.monitor import lookup
from solverbench.results.aslib import write_aslib
from solverbench.results.bundle.archive import replacing
from solverbench.results.bundle.contents import write_bundle
from solverbench.results.bundle.publishing import BundledFile
from solverbench.results.solutions import SolutionsWritten, write_solutions
from solverbench.store import plans
from solverbench_analysis.analysis.result import Analysis
from solverbench_analysis.report.formats.csv_files import runs_csv
from solverbench_analysis.study.carried import exported_runs

SUFFIXES = {
    "bundle": ".zip",
    "csv": ".csv",
    "parquet": ".parquet",
    "aslib": "-aslib",
    "solutions": "-solutions",
}


@own_errors()
def export(
    source: PathLike | int | None = None,
    *,
    out: PathLike | None = None,
    format: str | None = None,
    inputs: bool = False,
    outputs: bool = False,
    include: PathLike | Iterable[PathLike] = (),
    on_file: Callable[[BundledFile], None] | None = None,
    on_solutions: Callable[[SolutionsWritten], None] | None = None,
    provisional: bool = False,
    store: PathLike | None = None,
    cluster: PathLike | None = None,
) -> Path:
    """Write a campaign as one archive for `report` and `reproduce`, its runs as a table, or its solutions.

    Args:
        source: A campaign's name or id, or a bundle's path. By default the store's only campaign.
        out: The file to write. By default NAME.zip, or the format's own suffix.
        format: "bundle", "csv", "parquet", "aslib" or "solutions". By default by the suffix of `out`, or a bundle.
        inputs: Put the instances in the bundle, and the files that the campaign names or that its runs read.
        outputs: Put each run's output in the bundle.
        include: With `inputs`, files or globs that go in although they would be left out, as one that git ignores is.
        on_file: With `inputs`, is told of each of the programs' files: its path, whether it went in, and why.
        on_solutions: With "solutions", is told how many were written, and of any new best-known values.
        provisional: Use an unfinished grid, which makes the campaign exploratory for good.
        store: The store's folder. By default as for `open`.
        cluster: A cluster.toml, in place of `store`.

    Returns:
        The path that was written.
    """
    target = None if out is None else path_of("out", out)
    kind = format or next(
        (key for key, end in SUFFIXES.items() if str(target).lower().endswith(end)), "bundle"
    )
    if kind not in SUFFIXES:
        raise InputError(argument("format"), f'"{kind}" is not a format; choose from {", ".join(SUFFIXES)}')
    if kind != "bundle" and (inputs or outputs):
        raise InputError(f"{argument('inputs')} and {argument('outputs')} go with a bundle, not with {kind}")
    if (asked_for := patterns_of("include", include)) and not inputs:
        raise InputError(argument("include"), f"this goes with {argument('inputs')}")
    if path := results.bundle_path(source):
        if kind == "bundle":
            raise InputError(f"{path} is a bundle already; choose {argument('format')} csv, parquet or aslib")
        if kind == "solutions":
            raise InputError(f"{path} is a bundle; solutions are exported from the store that holds the runs")
        target = target or Path(path.stem + SUFFIXES[kind])
        _write_table(results.of_bundle(path).analysis, kind, target)
        return target
    with databases.existing(store, cluster) as db:
        campaign = lookup.find(db, None if source is None else str(source))
        analysis = results.of_campaign(db, campaign, provisional).analysis
        target = target or Path(file_name(campaign.name) + SUFFIXES[kind])
        if kind == "bundle":
            plan = plans.load(db, campaign.id)
            for file in write_bundle(target, db, campaign.id, plan, analysis, inputs, outputs, asked_for):
                if on_file:
                    on_file(file)
        elif kind == "solutions":
            written = write_solutions(target, db, campaign.id, plans.load(db, campaign.id), analysis)
            if on_solutions:
                on_solutions(written)
        else:
            _write_table(analysis, kind, target)
    return target


def _write_table(analysis: Analysis, kind: str, out: Path) -> None:
    if kind == "aslib":
        write_aslib(out, analysis)
        return
    with replacing(out) as partial:
        if kind == "csv":
            partial.write_bytes(runs_csv(exported_runs(analysis.study)).encode())
            return
        try:
            analysis.study.runs.to_parquet(partial, engine="pyarrow", index=False)
        except ImportError:
            raise SolverbenchError(
                'Parquet needs pyarrow; in the checkout, run pip install ".[parquet]"'
            ) from None
