"""What `run`, `submit --wait` and `report` print at the end."""

import gc
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from solverbench.api.results import Results


def show(results: "Results") -> None:
    if results.recorded_verdict not in (None, results.analysis.verdict.text):
        click.echo(
            f"This version words or decides it differently. The bundle says: {results.recorded_verdict}",
            err=True,
        )
    click.echo(str(results))
    click.echo(f"Wrote {results.report}", err=True)


def collect_garbage_less_often() -> None:
    """A report makes millions of small objects that stay. Python would spend a fifth of its time checking on them."""
    gc.set_threshold(100_000)
