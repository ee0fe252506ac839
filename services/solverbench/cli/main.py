"""The command group. A command's module is imported only when it runs, so that --help is instant."""

import importlib
import sys
from typing import Any

import click

from solverbench.cli import terminal
from solverbench_worker.machine import garbage

# command -> (module in this package, summary)
COMMANDS = {
    "demo": ("demo", "Run a bundled campaign."),
    "init": ("init", "Write a starter campaign."),
    "check": ("check", "Try a campaign briefly before running it."),
    "run": ("run", "Run a campaign on this machine."),
    "compare": ("compare", "Say whether a change to a solver is better."),
    "ablate": ("ablate", "Say which changes make a tuned winner win."),
    "serve": ("serve", "Start a cluster's servers and services."),
    "worker": ("worker", "Join a cluster."),
    "scale": ("scale", "Start and end workers on Slurm, as they are needed."),
    "submit": ("submit", "Send a campaign to a cluster."),
    "status": ("status", "Show the progress of campaigns."),
    "workers": ("status", "List a cluster's workers."),
    "logs": ("logs", "Show a run's command and output."),
    "pause": ("steer", "Start no more cells of a campaign."),
    "resume": ("steer", "Go on with a paused or cancelled campaign."),
    "cancel": ("steer", "Stop a campaign and its running cells."),
    "priority": ("steer", "Change a campaign's priority."),
    "retry": ("steer", "Run cells again, by status."),
    "delete": ("steer", "Delete a campaign and its runs."),
    "drain": ("steer", "Let a worker finish its cells and leave."),
    "report": ("report", "Write the report of a campaign or a bundle."),
    "export": ("bundle", "Write a campaign as a bundle or a table."),
    "reproduce": ("bundle", "Run a bundle again and say what differs."),
    "animate": ("animate", "Film runs on a function problem."),
    "points": ("animate", "Print the best points or fronts of runs."),
    "analyze": ("analyze", "Analyse a table of results."),
    "race": ("race", "Replay a race on a table of results."),
    "import-irace": ("import_irace", "Turn an irace scenario into a campaign."),
    "coordinator": ("services", "Run the coordinator alone."),
    "referee": ("services", "Run the referee alone."),
    "web": ("services", "Run the web page alone."),
    "sign-in": ("sign_in", "Let a browser steer on the web page."),
    "schema": ("schema", "Print the JSON Schema of the campaign file."),
}
OPTIONS = {"hardware_class": "--class", "algorithms": "--algorithm"}  # those that are named differently


class Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        terminal.prepare()
        garbage.collect_less()
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        module = importlib.import_module(f"solverbench.cli.{COMMANDS[name][0]}")
        return terminal.with_typed_text(getattr(module, name.replace("-", "_")))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        from solverbench.api.arguments import own_errors
        from solverbench.errors import InputError, SolverbenchError

        try:
            with own_errors():
                return super().invoke(ctx)
        except SolverbenchError as error:
            click.echo(f"error: {error.spelled(option_for)}", err=True)
            sys.exit(2 if isinstance(error, InputError) else 1)


def option_for(argument: str) -> str:
    """The option that stands for an argument of the API."""
    return OPTIONS.get(argument, "--" + argument.replace("_", "-"))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="solverbench")
def main() -> None:
    """Run, race and compare optimisation algorithms from one campaign file."""
