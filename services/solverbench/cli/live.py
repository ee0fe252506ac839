"""A campaign's progress on stderr: a bar on a terminal, and a line now and then in a log."""

import time
from types import TracebackType
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn
from rich.progress import Progress as Bar

from solverbench.campaign.file.quantities import format_duration
from solverbench.monitor.progress import Progress, progress
from solverbench.store import campaigns, runs
from solverbench.store.database import Database

LINE_EVERY = 10.0
MOST_NEWS = 12  # at one time


class LiveProgress:
    def __init__(self, db: Database) -> None:
        self.db, self.began = db, db.time()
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
        self.look_at = self.line_at = 0.0
        self.first: Progress | None = None
        self.said: set[tuple[str, str]] = set()
        self.waiting_for: str | None = None

    def __enter__(self) -> "LiveProgress":
        if self.console.is_terminal:
            self.bar.live.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        self.bar.live.stop()

    def __call__(self, campaign_id: int) -> None:
        began = time.monotonic()
        if began < self.look_at:
            return
        now = self._look(campaign_id)
        # Counting a million cells takes a while, and must not take much from the work.
        self.look_at = began + max(0.5, 30 * (time.monotonic() - began))
        label = f"{now.name}: {now.state if now.state != 'active' else now.phase}"
        self.bar.update(
            self.task, description=label, completed=now.done, total=now.total, note=note(now), refresh=True
        )
        if not self.console.is_terminal and began >= self.line_at:
            self.console.print(f"{label}, {now.done}/{now.total} cells {note(now)}".rstrip())
            self.line_at = began + LINE_EVERY

    def finish(self, campaign_id: int) -> None:
        now = self._look(campaign_id)
        earlier = runs.count_before(self.db, campaign_id, self.began)
        counts = ", ".join(f"{count} {status}" for status, count in now.statuses.items())
        self.console.print(
            f"{now.name}: {now.done} cells ({counts or 'none'}); {now.done - earlier} run now, {earlier} from before"
        )

    def _look(self, campaign_id: int) -> Progress:
        now = progress(self.db, campaigns.get(self.db, campaign_id), self.db.is_postgres)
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
        if now.waiting_for and now.waiting_for != self.waiting_for:
            self.console.print(f"Waiting for {now.waiting_for}.")
        self.waiting_for = now.waiting_for
        return now


def _news(race: dict[str, Any]) -> list[str]:
    # A tuner's model sets hundreds aside at once before its final, which is no news.
    return [*race["rounds"], *(one["text"] for one in race["eliminations"] if one["test"] != "model")]


def note(now: Progress) -> str:
    failed = sum(count for status, count in now.statuses.items() if status not in ("ok", "timeout", "capped"))
    parts = [f"{failed} failed"] if failed else []
    if now.seconds_left is not None:
        parts.append(
            f"{'at most' if now.phase == 'tuning' else 'about'} {format_duration(now.seconds_left)} left"
        )
    return f"({', '.join(parts)})" if parts else ""
