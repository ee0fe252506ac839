"""`solverbench race`: what a race would have decided, and saved, on results that are complete."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from solverbench.cli.table_options import Finite, in_option_terms, study_from, table_options
from solverbench.cli.text import escape_controls
from solverbench_analysis.racing.settings import RaceSettings
from solverbench_analysis.study.race_record import RaceRecord

_DEFAULT = RaceSettings()
_SETTINGS = ("first_test", "budget", "cpu_budget", "finalists", "capping", "slack")


@click.command()
@table_options
@click.option(
    "--test",
    type=click.Choice(["friedman", "t", "safe"], case_sensitive=False),
    help="The test that drops candidates (t for a time, otherwise friedman).",
)
@click.option(
    "--first-test", type=click.IntRange(2), default=5, metavar="N", help="Blocks before the first test (5)."
)
@click.option("--budget", type=click.IntRange(1), metavar="RUNS", help="The most runs to use.")
@click.option("--cpu-budget", type=Finite(0, min_open=True), metavar="SECONDS", help="The most time to use.")
@click.option("--finalists", type=click.IntRange(1), default=1, metavar="N", help="How many to pass on (1).")
@click.option("--control", metavar="NAME", help="An algorithm that is never dropped.")
@click.option("--capping", is_flag=True, help="Stop a run once its candidate cannot catch the leader.")
@click.option(
    "--slack",
    type=Finite(0, min_open=True),
    default=_DEFAULT.slack,
    metavar="SIZE",
    help=f"With --capping: how far a candidate may fall behind ({_DEFAULT.slack}).",
)
@click.option("--keep-order", is_flag=True, help="Take the instances in the table's order, unshuffled.")
@click.option("--json", "as_json", is_flag=True, help="Print the race as JSON.")
def race(table: tuple[Path, ...], test: Any, keep_order: bool, as_json: bool, **options: Any) -> None:
    """Replay a race on a table of results.

    TABLE is any table that `analyze` reads. The race sees one instance after another, drops the
    algorithms that fall behind, and is then compared with the whole table.
    """
    from solverbench_analysis.racing.replay import ReplayTable

    given = {key: options.pop(key) for key in _SETTINGS}
    study = study_from(table, **options)
    protocol = study.protocol
    with in_option_terms(table):
        results = ReplayTable.of(study)
        test = test or ("t" if results.metric.is_time else "friedman")
        settings = RaceSettings(test=test, alpha=protocol.alpha, seed=protocol.seed, **given)
        replayed = results.race(settings, keep_order, [protocol.control] if protocol.control else [])
    if results.left_out:
        click.echo(f"Left out {results.left_out} blocks on which some algorithm has no run.", err=True)
    record, whole = replayed.to_record(), results.savings(replayed)
    if as_json:
        click.echo(json.dumps(record.to_json() | {"whole_table": whole}, indent=2, allow_nan=False))
    else:
        click.echo(escape_controls("\n".join(_lines(record, whole))))


def _lines(record: RaceRecord, whole: dict[str, Any]) -> Iterator[str]:
    winner = record.winner.name
    yield from (entry.text for entry in record.eliminations)
    yield f"\nThe race ended after {record.blocks_used} of {whole['blocks']} blocks: {record.reason_text}."
    yield f"Winner: {winner}"
    if len(record.survivors) > 1:
        yield f"Not dropped: {', '.join(record.survivors[1:])}"
    saved = f"{1 - whole['share_of_runs']:.0%} of the runs"
    if whole["share_of_cpu_time"] is not None:
        saved += f" and {1 - whole['share_of_cpu_time']:.0%} of the time"
    yield f"It used {record.runs_used:,} of {whole['runs']:,} runs, and would have saved {saved}."
    if whole["winner_place"] == 1:
        yield f"On the whole table, none is better than {winner} by {whole['best_by']}."
    else:
        yield (
            f"On the whole table, {whole['best']} is the best by {whole['best_by']}, and {winner} has place "
            f"{whole['winner_place']}. The best {'survived' if whole['best_survived'] else 'was dropped'}."
        )
    yield "A race screens, and confirms nothing: test its winner on other instances."
