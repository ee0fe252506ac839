"""`solverbench demo`."""

from pathlib import Path

import click


@click.command()
@click.argument("name", default="tsp")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="[default: demo-NAME]")
@click.option("--slots", type=click.IntRange(min=1), help="Cells at a time. [default: one a core]")
@click.option("--oversubscribe", is_flag=True, help="Allow more slots than cores.")
@click.option("--figures/--no-figures", default=True, help="Draw the report's figures.")
@click.option("--list", "only_list", is_flag=True, help="Name the demos, and run none.")
def demo(
    name: str, out: Path | None, slots: int | None, oversubscribe: bool, figures: bool, only_list: bool
) -> None:
    """Run a bundled campaign, by default tsp, and write its report to --out.

    The campaign is copied to campaign/ in that folder, and is yours to change. The same command then runs
    only the cells that are new.
    """
    from solverbench.api import demos

    if only_list:
        click.echo("\n".join(demos.bundled()))
        return
    out = out or Path(f"demo-{name}")
    copy = demos.prepare(name, out)
    click.echo(f"The campaign is {copy.file}", err=True)
    if copy.differing:
        click.echo(
            f"Keeping your copy, which differs from the bundled one in {', '.join(copy.differing)}. "
            f"Delete {copy.file.parent} for a new one.",
            err=True,
        )

    from solverbench.cli.run import run_campaign

    store = out / ".solverbench"
    run_campaign(
        copy.file, slots=slots, oversubscribe=oversubscribe, out=out, store_dir=store, figures=figures
    )
