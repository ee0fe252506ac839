"""`solverbench export` and `solverbench reproduce`."""

import json
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

import solverbench
from solverbench.api.services import interrupt_on_termination
from solverbench.cli import options
from solverbench.cli.text import escape_controls

if TYPE_CHECKING:
    from solverbench.results.bundle.publishing import BundledFile
    from solverbench.results.solutions import SolutionsWritten

FORMATS = ("bundle", "csv", "parquet", "aslib", "solutions")
DIFFERENCES = ("results", "verdict", "programs", "hardware", "any")
DIFFERS = 3  # the exit status


@click.command()
@click.argument("source", metavar="[CAMPAIGN|BUNDLE]", required=False)
@click.option("--out", type=click.Path(path_type=Path), help="[default: NAME.zip]")
@click.option(
    "--format", "kind", type=click.Choice(FORMATS), help="[default: by the suffix of --out, or bundle]"
)
@click.option("--inputs", is_flag=True, help="Put the instances and the programs' files in the bundle.")
@click.option(
    "--include",
    metavar="FILE",
    multiple=True,
    help="With --inputs: a file that would be left out, or a glob.",
)
@click.option("--outputs", "with_outputs", is_flag=True, help="Put each run's output in the bundle.")
@options.provisional_option
@options.either_store
def export(
    source: str | None,
    out: Path | None,
    kind: str | None,
    inputs: bool,
    include: tuple[str, ...],
    with_outputs: bool,
    provisional: bool,
    cluster_file: Path | None,
    store: Path | None,
) -> None:
    """Write a campaign as one archive for `report` and `reproduce`, its runs as a table, or its solutions."""
    where = options.location(cluster_file, store)
    written = solverbench.export(
        source,
        out=out,
        format=kind,
        inputs=inputs,
        outputs=with_outputs,
        include=include,
        on_file=_list_file,
        on_solutions=_list_solutions,
        provisional=provisional,
        **where,
    )
    click.echo(f"Wrote {written}", err=True)


def _list_solutions(written: "SolutionsWritten") -> None:
    click.echo(escape_controls(str(written)))


def _list_file(file: "BundledFile") -> None:
    if file.included:
        line = f"Holds {file.path}: {file.reason}"
    else:
        line = f"Leaves out {file.path}: {file.reason}; --include {shlex.quote(file.path)} adds it"
    click.echo(escape_controls(line), err=True)


@click.command()
@click.argument("bundle", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--sample", type=click.IntRange(min=1), default=20, show_default=True, help="How many test runs."
)
@click.option("--all", "everything", is_flag=True, help="The whole test grid, and its verdict.")
@click.option(
    "--files", "folder", type=options.FOLDER, default=".", help="Where to find what the bundle lacks."
)
@options.slot_options
@options.needs_options
@click.option(
    "--fail-on",
    type=click.Choice(DIFFERENCES),
    multiple=True,
    help="Exit with status 3 if this differs. verdict implies --all.",
)
@click.option("--json", "as_json", is_flag=True, help="For scripts.")
def reproduce(
    bundle: Path,
    sample: int,
    everything: bool,
    folder: Path,
    slots: int | None,
    oversubscribe: bool,
    has: dict[str, int],
    pool: dict[str, int],
    fail_on: tuple[str, ...],
    as_json: bool,
) -> None:
    """Run a bundle's test runs again, and say what differs in results, programs and hardware.

    This runs the bundle's programs, so use it only on a bundle that you trust. `report` runs none.
    """
    interrupt_on_termination()
    from solverbench.cli.live import LiveProgress

    found = solverbench.reproduce(
        bundle,
        sample=None if everything or "verdict" in fail_on else sample,
        files=folder,
        slots=slots,
        oversubscribe=oversubscribe,
        has=has,
        pool=pool,
        progress=LiveProgress(),
    )
    click.echo(
        json.dumps(asdict(found), indent=2) if as_json else escape_controls(found.text("--json lists all"))
    )
    if failed := [kind for kind in found.differs if kind in fail_on or "any" in fail_on]:
        click.echo(f"Failing on a difference in: {', '.join(failed)}", err=True)
        sys.exit(DIFFERS)
