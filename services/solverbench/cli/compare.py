"""`solverbench compare`."""

import json
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import solverbench
from solverbench.api.services import interrupt_on_termination
from solverbench.cli import options
from solverbench.cli.text import escape_controls
from solverbench.errors import BuildError

if TYPE_CHECKING:
    from solverbench.results.revision_comparison import FailOn, RevisionComparison

GATE_FAILED, CANNOT_BE_TESTED, INTERRUPTED = 3, 125, 130  # as `git bisect run` reads them
LOG_EVERY = 5.0


@click.command()
@options.campaign_file
@click.option("--base", required=True, metavar="REV", help="The revision to compare with.")
@click.option("--new", metavar="REV", help="Another revision. [default: the working tree]")
@click.option("--algorithm", help="Which one, if several have a source.")
@click.option("--margin", default="2%", show_default=True, help="A change too small to matter.")
@click.option("--budget", type=int, help="The most runs, of both sides together. [default: 4000]")
@click.option("--max-time", metavar="TIME", help="The longest that the runs may take, such as 10m.")
@click.option(
    "--fail-on", type=click.Choice(["worse", "undecided"]), help="Exit with 3 on this answer or a worse one."
)
@click.option("--out", type=options.FOLDER, help="For compare.md and compare.json. [default: NAME-compare]")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@options.slot_options
@options.needs_options
@click.option("--store", type=options.FOLDER, help="The store that remembers a look at test instances.")
def compare(file: Path, fail_on: "FailOn | None", out: Path | None, as_json: bool, **settings: Any) -> None:
    """Is a change to the solver better? Builds both sides, and runs them in pairs until the answer is known.

    The exit status is 3 when --fail-on is met or something is newly broken, and 125 when the new side does not build.
    """
    interrupt_on_termination()
    estimate = RunningEstimate()
    try:
        found = solverbench.compare(file, out=out or True, on_build=_say, on_step=estimate, **settings)
    except BuildError as error:
        if error.algorithm != "new":
            raise
        _say(f"error: {error}")
        sys.exit(CANNOT_BE_TESTED)
    except KeyboardInterrupt:
        _say("error: interrupted before there was an answer")
        sys.exit(INTERRUPTED)
    finally:
        estimate.clear()
    click.echo(json.dumps(found.to_json(), indent=1) if as_json else escape_controls(_summary(found)))
    if found.fails(fail_on):
        sys.exit(GATE_FAILED)


class RunningEstimate:
    """One line that is rewritten on a terminal, and a new line now and then in a log."""

    def __init__(self) -> None:
        self.in_place, self.shown_at = sys.stderr.isatty(), -LOG_EVERY

    def __call__(self, so_far: "RevisionComparison") -> None:
        if self.in_place or time.monotonic() - self.shown_at >= LOG_EVERY:
            self.clear()
            click.echo(f"So far {so_far.estimate}", err=True, nl=not self.in_place)
            self.shown_at = time.monotonic()

    def clear(self) -> None:
        if self.in_place:
            click.echo("\r\x1b[K", err=True, nl=False)


def _say(text: str) -> None:
    click.echo(escape_controls(text), err=True)


def _summary(found: "RevisionComparison") -> str:
    from solverbench_analysis.report.revisions import build_text

    lines = [f"Base: {build_text(found.base)}", f"New:  {build_text(found.new)}", ""]
    if found.most_changed:
        lines += [
            "Changed most:",
            *(f"  {one.change:+8.1%}  {one.instance}" for one in found.most_changed[:5]),
            "",
        ]
    if found.faults:
        lines += [
            "New faults:",
            *(f"  {one.kind} on {one.instance}: {one.detail}" for one in found.faults[:20]),
            "",
        ]
    return "\n".join([*lines, *found.notes, found.text])
