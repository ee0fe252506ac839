"""`solverbench sign-in`."""

from pathlib import Path

import click

from solverbench.api import page
from solverbench.cli import options
from solverbench.monitor.sign_in import CODE_LIFE


@click.command("sign-in")
@click.option("--revoke", is_flag=True, help="Sign every browser out instead.")
@options.cluster_option
def sign_in(revoke: bool, cluster_file: Path | None) -> None:
    """Print a code with which one browser can steer campaigns on the web page."""
    if revoke:
        page.sign_everyone_out(cluster_file)
        click.echo("Every browser has been signed out.", err=True)
        return
    code, url = page.sign_in_code(cluster_file)
    click.echo(code)
    click.echo(
        f'Choose "Sign in to steer" at {url or "the page"}, and type this code. '
        f"It works once, within {CODE_LIFE // 60} minutes.",
        err=True,
    )
