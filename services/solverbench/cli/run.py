"""`solverbench run`."""

from functools import partial
from pathlib import Path

import click

from solverbench.cli import options, outputs
from solverbench.errors import InputError, SolverbenchError


@click.command()
@options.campaign_file
@options.slot_options
@options.output_options
@options.either_store
def run(
    file: Path,
    slots: int | None,
    oversubscribe: bool,
    out: Path | None,
    figures: bool,
    cluster_file: Path | None,
    store: Path,
) -> None:
    """Run a campaign on this machine, and write its report.

    After an interruption or a change to the file, the same command runs only the cells that are missing.
    With --cluster on the command line, this is `submit --wait`.
    """
    context = click.get_current_context()
    if context.get_parameter_source("cluster_file") == click.core.ParameterSource.COMMANDLINE:
        from solverbench.cli.submit import submit

        context.invoke(submit, file=file, wait=True, out=out, figures=figures, cluster_file=cluster_file)
    else:
        run_campaign(
            file, slots=slots, oversubscribe=oversubscribe, out=out, store_dir=store, figures=figures
        )


def run_campaign(
    file: Path,
    *,
    slots: int | None,
    oversubscribe: bool,
    out: Path | None,
    store_dir: Path,
    figures: bool = True,
) -> None:
    from solverbench.api.preflight import check_functions
    from solverbench.api.run import run_here
    from solverbench.campaign.file.load import load_campaign
    from solverbench.cli.live import LiveProgress
    from solverbench.lifecycle.submission import knowing_logs, submit
    from solverbench_worker.machine.cores import claim_cores

    options.interrupt_on_termination()
    campaign = load_campaign(file)
    check_functions(campaign)
    with claim_cores(slots, campaign.plan.limits.threads, oversubscribe) as claim:
        out = outputs.out_folder(out, campaign.plan.name)
        _make_store_folder(store_dir)
        db = options.open_local(store_dir)
        try:
            with LiveProgress(db) as live:
                enter = partial(submit, db, knowing_logs(db, campaign), ship_instances=False)
                campaign_id, analysis = run_here(
                    db, store_dir, claim, campaign.plan.limits.threads, enter, live
                )
        except KeyboardInterrupt:
            raise SolverbenchError(
                "interrupted; finished runs are kept, and the same command goes on"
            ) from None
    live.finish(campaign_id)
    outputs.finish(db, campaign_id, out, figures, analysis)


def _make_store_folder(folder: Path) -> None:
    try:
        if not folder.is_dir():
            folder.mkdir(parents=True)
            (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        raise InputError(f"--store: {folder}: {error.strerror}") from None
