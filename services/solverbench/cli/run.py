"""`solverbench run`."""

from pathlib import Path

import click

import solverbench
from solverbench.api.services import interrupt_on_termination
from solverbench.cli import options, outputs
from solverbench.errors import SolverbenchError


@click.command()
@options.campaign_file
@options.slot_options
@options.needs_options
@options.output_options
@options.keep_options
@options.either_store
def run(
    file: Path,
    slots: int | None,
    oversubscribe: bool,
    has: dict[str, int],
    pool: dict[str, int],
    out: Path | None,
    figures: bool,
    keep_despite: tuple[str, ...],
    keep_unobserved: bool,
    cluster_file: Path | None,
    store: Path | None,
) -> None:
    """Run a campaign on this machine, and write its report.

    After an interruption or a change to the file, the same command runs only the cells that are missing.
    With --cluster on the command line, this is `submit --wait`.
    """
    context = click.get_current_context()
    if context.get_parameter_source("cluster_file") == click.core.ParameterSource.COMMANDLINE:
        from solverbench.cli.submit import submit

        if has or pool:
            raise click.UsageError("on a cluster, --has goes with `worker` and --pool with `serve`")
        context.invoke(
            submit,
            file=file,
            wait=True,
            out=out,
            figures=figures,
            cluster_file=cluster_file,
            keep_despite=keep_despite,
            keep_unobserved=keep_unobserved,
        )
    else:
        run_campaign(
            file,
            slots=slots,
            oversubscribe=oversubscribe,
            has=has,
            pool=pool,
            out=out,
            store_dir=store,
            figures=figures,
            keep_despite=keep_despite,
            keep_unobserved=keep_unobserved,
        )


def run_campaign(
    file: Path,
    *,
    slots: int | None,
    oversubscribe: bool,
    out: Path | None,
    store_dir: Path | None,
    figures: bool = True,
    keep_despite: tuple[str, ...] = (),
    keep_unobserved: bool = False,
    has: dict[str, int] | None = None,
    pool: dict[str, int] | None = None,
) -> None:
    interrupt_on_termination()
    from solverbench.cli.live import LiveProgress

    try:
        results = solverbench.run(
            file,
            slots=slots,
            oversubscribe=oversubscribe,
            has=has,
            pool=pool,
            out=out or True,
            store=store_dir,
            figures=figures,
            keep_despite=keep_despite,
            keep_unobserved=keep_unobserved,
            progress=LiveProgress(),
        )
    except KeyboardInterrupt:
        raise SolverbenchError("interrupted; finished runs are kept, and the same command goes on") from None
    outputs.show(results)
