"""`solverbench check`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import solverbench
from solverbench.cli import options
from solverbench.cli.text import escape_controls
from solverbench.errors import SolverbenchError

if TYPE_CHECKING:
    from solverbench.api.check import Check, Size, Trial
    from solverbench.campaign.plan import Plan

MOST_READS = 12


@click.command()
@options.campaign_file
@click.option(
    "--seconds", type=click.FloatRange(0, min_open=True), default=3, show_default=True, help="For each trial."
)
@click.option("--trials/--no-trials", default=True, help="Try each algorithm on the smallest instance.")
@click.option("--all-reads", is_flag=True, help="List every file that a trial reads, not only the first few.")
@options.needs_options
def check(file: Path, all_reads: bool, **settings: Any) -> None:
    """Say what a campaign will cost, and try each algorithm briefly. Nothing is stored."""
    found = solverbench.check(file, on_step=partial(_print_step, all_reads), **settings)
    if found.failed:
        raise SolverbenchError(f"the trial failed for {', '.join(found.failed)}")


def _print_step(all_reads: bool, found: "Check") -> None:
    if found.trials:
        _print_trial(found.trials[-1], len(found.plan.seeds))
        _print_reads(found.trials[-1], all_reads)
    else:
        _print_size(found.plan, found.size)
        if found.question:
            click.echo(found.question)


def _print_size(plan: "Plan", size: "Size") -> None:
    click.echo(f"{plan.name}: plan {plan.hash[:12]}")
    if size.tuning_cells:
        total = size.tuning_cells + size.test_cells
        click.echo(
            f"Cells: at most {total:,} ({size.tuning_cells:,} in races, {size.test_cells:,} in the test grid)"
        )
    else:
        click.echo(f"Cells: {size.test_cells:,}")
    if size.cpu_hours is None:
        click.echo("Worst case: unbounded, since no limit on time is set")
    else:
        click.echo(f"Worst case: {size.cpu_hours:,.{1 if size.cpu_hours >= 1 else 4}f} CPU hours")
    if size.instances_needed:
        can = "can" if size.test_instances >= size.instances_needed else "cannot"
        click.echo(
            f"{size.test_instances} test instance(s) {can} reach alpha = {plan.analysis.alpha:g}; "
            f"it takes at least {size.instances_needed}"
        )
    if plan.race is None and plan.indices("tuning"):
        click.echo("There is no [race], so the tuning instances are not used")


def _print_reads(trial: "Trial", all_reads: bool) -> None:
    listed = trial.reads if all_reads else trial.reads[:MOST_READS]
    if trial.unobserved:
        lines = [f"  what it reads is not observed: {trial.unobserved}"]
    else:
        lines = [
            f"  reads {len(trial.reads):,} file(s) besides the instance",
            *(f"    {path}" for path in listed),
        ]
    if len(listed) < len(trial.reads):
        lines.append(f"    and {len(trial.reads) - len(listed):,} more, which --all-reads lists")
    for path in trial.leaks:
        lines.append(
            f"  {path} carries state between runs, so no claim is supported unless `ignore` names it"
        )
    click.echo(escape_controls("\n".join(lines)))


def _print_trial(trial: "Trial", seeds: int) -> None:
    result, execution = trial.result, trial.execution
    values = {"objective": result.objective, "answer": result.answer, **result.measures}
    parsed = ", ".join(
        f"{name} = {value if isinstance(value, str) else format(value, '.10g')}"
        for name, value in values.items()
        if value is not None
    )
    lines = [
        f"\n{trial.variant} on {trial.instance}",
        f"  $ {trial.command}",
        f"  {result.status} in {execution.wall_time:.3f} s: {result.detail}",
        f"  parsed: {parsed or 'nothing'}",
    ]
    if trial.failed:
        lines += [
            f"  | {line}" for line in (execution.stderr_text or execution.stdout_text).splitlines()[-10:]
        ]
        lines += [f"  {hint}" for hint in trial.hints]
    elif trial.seed_matters:
        lines.append(
            "  the seed changes the run"
            if trial.given_seed
            else "  runs differ, but it has no {seed}, so none can be repeated"
        )
    elif trial.seed_matters is None:
        lines.append("  whether the seed changes anything could not be told, since the trial ran out of time")
    else:
        cause = "" if trial.given_seed else " (the command has no {seed})"
        waste = f"; its {seeds} seeds may only repeat one run" if seeds > 1 else ""
        lines.append(f"  the seed changes nothing in this trial{cause}{waste}")
    click.echo(escape_controls("\n".join(lines)))
