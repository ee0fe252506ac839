"""`solverbench check`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from solverbench.cli import options
from solverbench.cli.text import escape_controls
from solverbench.errors import SolverbenchError

if TYPE_CHECKING:
    from solverbench.api.check import Trial
    from solverbench.campaign.plan import Plan


@click.command()
@options.campaign_file
@click.option(
    "--seconds", type=click.FloatRange(0, min_open=True), default=3, show_default=True, help="For each trial."
)
@click.option("--trials/--no-trials", default=True, help="Try each algorithm on the smallest instance.")
def check(file: Path, seconds: float, trials: bool) -> None:
    """Say what a campaign will cost, and try each algorithm briefly. Nothing is stored."""
    from solverbench.api import check as trial
    from solverbench.api.preflight import check_functions
    from solverbench.campaign.file.load import load_campaign
    from solverbench_worker.slot.slot import Slot

    campaign = load_campaign(file)
    check_functions(campaign)
    plan = campaign.plan
    _print_size(plan)
    if not trials:
        return
    broken = []
    with Slot(tuple(sorted(os.sched_getaffinity(0))[-plan.limits.threads :])) as slot:
        for one in trial.trials(campaign, slot, seconds):
            _print_trial(one, len(plan.seeds))
            if one.result.status not in ("ok", "timeout"):
                broken.append(one.variant)
    if broken:
        raise SolverbenchError(f"the trial failed for {', '.join(broken)}")


def _print_size(plan: "Plan") -> None:
    from solverbench.api import check as trial

    size = trial.size(plan)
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


def _print_trial(trial: "Trial", seeds: int) -> None:
    from solverbench.referee.false_start import hints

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
    if result.status not in ("ok", "timeout"):
        lines += [
            f"  | {line}" for line in (execution.stderr_text or execution.stdout_text).splitlines()[-10:]
        ]
        lines += [f"  {hint}" for hint in hints(execution)]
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
