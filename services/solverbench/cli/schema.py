"""`solverbench schema`."""

import json

import click


@click.command()
def schema() -> None:
    """Print the JSON Schema of the campaign file, for an editor to complete and check it."""
    from solverbench.campaign.file.spec import json_schema

    click.echo(json.dumps(json_schema(), indent=2))
