"""A campaign's progress on stderr: a bar on a terminal, and a line now and then in a log."""

import textwrap
import time

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn
from rich.progress import Progress as Bar

from solverbench.api.progress import Listener, Rerun, Trouble
from solverbench.api.submit import Submission
from solverbench.campaign.file.quantities import format_duration
from solverbench.cli.boards import TONES
from solverbench.cli.main import option_for
from solverbench.cli.text import escape_controls
from solverbench.monitor.progress import Progress
from solverbench.monitor.race_standing import RaceStanding

LINE_EVERY = 10.0
MOST_NEWS = 12  # at one time


class LiveProgress(Listener):
    def __init__(self) -> None:
        self.submission: Submission | None = None
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.bar = Bar(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.fields[note]}", markup=False),
            console=self.console,
            auto_refresh=False,
            transient=True,
            disable=not self.console.is_terminal,
        )
        self.task = self.bar.add_task("starting", total=None, note="")
        self.line_at = 0.0
        self.first: Progress | None = None
        self.said: set[tuple[str, str]] = set()

    def building(self, what: str) -> None:
        self.console.print(escape_controls(what), markup=False)

    def submitted(self, submission: Submission) -> None:
        self.submission = submission
        self.console.print(str(submission))

    def rerun(self, rerun: Rerun) -> None:
        self.console.print(escape_controls(rerun.spelled(option_for)))

    def trouble(self, trouble: Trouble) -> None:
        self.console.print(escape_controls(trouble.what), style=TONES[trouble.severity])
        for text in filter(None, (trouble.detail, trouble.advice)):
            self.console.print(textwrap.indent(escape_controls(text), "  "))

    def recovered(self) -> None:
        self.console.print("That is over.", style="green")

    def close(self) -> None:
        self.bar.live.stop()

    def update(self, now: Progress) -> None:
        if self.console.is_terminal:
            self.bar.live.start()
        began = time.monotonic()
        self._tell_news(now)
        is_going = now.state == "active" and not now.waiting_for
        label = f"{now.name}: {now.phase if is_going else now.stage}"
        self.bar.update(
            self.task, description=label, completed=now.done, total=now.total, note=note(now), refresh=True
        )
        if not self.console.is_terminal and began >= self.line_at:
            self.console.print(f"{label}, {now.done}/{now.total} cells {note(now)}".rstrip())
            self.line_at = began + LINE_EVERY

    def finished(self, now: Progress, earlier: int) -> None:
        self.close()
        self._tell_news(now)
        counts = ", ".join(f"{count} {status}" for status, count in now.statuses.items())
        self.console.print(
            f"{now.name}: {now.done} cells ({counts or 'none'}); {now.done - earlier} run now, {earlier} from before"
        )

    def _tell_news(self, now: Progress) -> None:
        if self.first is None:
            self.first = now
            self.said = {(name, line) for name, race in now.races.items() for line in _news(race)}
            for reason in now.exploratory:
                self.console.print(f"This campaign is exploratory: {reason}.")
        for name, race in now.races.items():
            new = [line for line in _news(race) if (name, line) not in self.said]
            self.said |= {(name, line) for line in new}
            for line in new[:MOST_NEWS]:
                self.console.print(f"race {name}: {line}")
            if len(new) > MOST_NEWS:
                self.console.print(f"race {name}: and {len(new) - MOST_NEWS} more")


def _news(race: RaceStanding) -> list[str]:
    # A tuner's model sets hundreds aside at once before its final, which is no news.
    return [*race.rounds, *(one.text for one in race.eliminations if one.test != "model")]


def note(now: Progress) -> str:
    failed = sum(count for status, count in now.statuses.items() if status not in ("ok", "timeout", "capped"))
    parts = [f"{failed} failed"] if failed else []
    if now.seconds_left is not None:
        parts.append(
            f"{'at most' if now.phase == 'tuning' else 'about'} {format_duration(now.seconds_left)} left"
        )
    return f"({', '.join(parts)})" if parts else ""
