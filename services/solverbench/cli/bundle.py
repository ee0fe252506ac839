"""`solverbench export` and `solverbench reproduce`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from solverbench.cli import options, outputs
from solverbench.cli.text import escape_controls
from solverbench.errors import InputError, SolverbenchError

if TYPE_CHECKING:
    from solverbench.api.reproduce import Reproduction
    from solverbench_analysis.analysis.result import Analysis

SUFFIXES = {"bundle": ".zip", "csv": ".csv", "parquet": ".parquet", "aslib": "-aslib"}
MOST_LISTED = 20


@click.command()
@click.argument("source", metavar="[CAMPAIGN|BUNDLE]", required=False)
@click.option("--out", type=click.Path(path_type=Path), help="[default: NAME.zip]")
@click.option(
    "--format", "kind", type=click.Choice(list(SUFFIXES)), help="[default: by the suffix of --out, or bundle]"
)
@click.option("--inputs", is_flag=True, help="Put the instances and the programs' files in the bundle.")
@click.option("--outputs", "with_outputs", is_flag=True, help="Put each run's output in the bundle.")
@options.provisional_option
@options.either_store
def export(
    source: str | None,
    out: Path | None,
    kind: str | None,
    inputs: bool,
    with_outputs: bool,
    provisional: bool,
    cluster_file: Path | None,
    store: Path,
) -> None:
    """Write a campaign as one archive for `report` and `reproduce`, or its runs as a table."""
    from solverbench.results.bundle.contents import write_bundle
    from solverbench.store import plans

    kind = kind or next((key for key, end in SUFFIXES.items() if str(out).lower().endswith(end)), "bundle")
    if kind != "bundle" and (inputs or with_outputs):
        raise InputError(f"--inputs and --outputs go with a bundle, not with {kind}")
    if path := outputs.bundle_path(source):
        if kind == "bundle":
            raise InputError(f"{path} is a bundle already; choose --format csv, parquet or aslib")
        out = out or Path(path.stem + SUFFIXES[kind])
        _write_table(outputs.analyse_bundle(path), kind, out)
    else:
        db = options.open_store(cluster_file, store)
        row = outputs.reportable(db, source, provisional)
        out, analysis = out or Path(outputs.file_name(row.name) + SUFFIXES[kind]), outputs.analyse(db, row)
        if kind == "bundle":
            write_bundle(out, db, row.id, plans.load(db, row.id), analysis, inputs, with_outputs)
        else:
            _write_table(analysis, kind, out)
    click.echo(f"Wrote {out}", err=True)


def _write_table(analysis: "Analysis", kind: str, out: Path) -> None:
    from solverbench.results.aslib import write_aslib
    from solverbench.results.bundle.archive import replacing
    from solverbench_analysis.report.formats.csv_files import runs_csv

    if kind == "aslib":
        write_aslib(out, analysis)
        return
    with replacing(out) as partial:
        if kind == "csv":
            partial.write_bytes(runs_csv(analysis.study.runs).encode())
            return
        try:
            analysis.study.runs.to_parquet(partial, engine="pyarrow", index=False)
        except ImportError:
            raise SolverbenchError(
                'Parquet needs pyarrow; in the checkout, run pip install ".[parquet]"'
            ) from None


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
@click.option("--json", "as_json", is_flag=True, help="For scripts.")
def reproduce(
    bundle: Path,
    sample: int,
    everything: bool,
    folder: Path,
    slots: int | None,
    oversubscribe: bool,
    as_json: bool,
) -> None:
    """Run a bundle's test runs again, and say what differs in results, programs and hardware.

    This runs the bundle's programs, so use it only on a bundle that you trust. `report` runs none.
    """
    from solverbench.api import reproduce as reproduction
    from solverbench.cli.live import LiveProgress
    from solverbench.results.bundle.contents import read_bundle
    from solverbench_worker.machine.cores import claim_cores

    options.interrupt_on_termination()
    opened, context = read_bundle(bundle), click.get_current_context()
    with claim_cores(slots, opened.plan.limits.threads, oversubscribe) as claim:
        found = reproduction.reproduce(
            opened,
            folder,
            None if everything else sample,
            claim,
            lambda db: context.with_resource(LiveProgress(db)),
        )
    context.close()
    click.echo(json.dumps(asdict(found), indent=2) if as_json else escape_controls(_worded(found)))


def _worded(found: "Reproduction") -> str:
    lines = [f"Ran {found.runs} of the {found.of} test runs again: {found.same} gave the same result."]
    for title, differences in (
        ("Results", found.results),
        ("Programs", found.programs),
        ("Hardware", found.hardware),
    ):
        lines.append(f"{title}: {len(differences) or 'none'} differ{'s' * (len(differences) <= 1)}")
        lines += [
            f"  {one.what}: was {_shown(one.recorded)}, now {_shown(one.here)}"
            for one in differences[:MOST_LISTED]
        ]
        lines += ["  ... (--json lists all)"] * (len(differences) > MOST_LISTED)
    if found.by_the_clock:
        lines.append(
            f"{found.by_the_clock} of the differing runs went to the time limit, where speed decides the result."
        )
    if found.time_ratio:
        lines.append(
            f"Wall time here is {found.time_ratio:.2f} times the recorded (median over finished runs)."
        )
    lines.append(f"Recorded verdict: {found.recorded_verdict}")
    if found.verdict:
        lines.append(
            f"Verdict here: {'the same' if found.verdict == found.recorded_verdict else found.verdict}"
        )
    return "\n".join(lines)


def _shown(value: object) -> str:
    return (
        ", ".join(f"{key} {part}" for key, part in value.items()) if isinstance(value, dict) else str(value)
    )
