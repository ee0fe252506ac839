"""What `status` and `workers` draw. Everything is a Text, so that a name is never read as markup."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from solverbench.cli.text import escape_controls
from solverbench.monitor import wording
from solverbench.monitor.diagnosis.trouble import Trouble
from solverbench.monitor.fleet import Worker
from solverbench.monitor.progress import FAILURES, Progress

TONES = {
    "done": "green",
    "ok": "green",
    "failed": "red",
    "fault": "red",
    "silent": "red",
    "full": "red",
    "superseded": "dim",
    "cancelled": "dim",
}
TONES |= dict.fromkeys(("waiting", "paused", "draining", "notice"), "yellow")
MOST_FAILURES, MOST_CELLS, LONGEST_DETAIL = 3, 8, 160


def campaign_board(campaigns: Sequence[Progress]) -> RenderableType:
    if not campaigns:
        return Text("No campaign has been submitted.")
    table = _table(
        "id>", "campaign", "state", "cells>", "failed>", "running>", "queued>", "cells/s>", "left>"
    )
    parts: list[RenderableType] = [table]
    for now in campaigns:
        going = now.state == "active" or now.running
        table.add_row(
            str(now.id),
            _text(now.name, "bold"),
            _text(now.stage, TONES.get(now.stage, "cyan")),
            wording.count(now),
            _text(f"{now.failed:,}", "red" if now.failed else ""),
            *((f"{now.running:,}", f"{now.queued:,}") if going else ("", "")),
            wording.rate(now),
            wording.time_left(now),
        )
        if facts := list(_facts(now)):
            parts += ["", _text(f"{now.name} ({now.id})", "bold"), _labelled(facts)]
    return Group(*parts)


def cluster_board(
    workers: Sequence[Worker], services: Mapping[str, bool], troubles: Sequence[Trouble]
) -> RenderableType:
    """With the troubles that are no one campaign's."""
    facts = [fact for trouble in troubles if trouble.campaign is None for fact in _told(trouble)]
    return Group(_cluster_line(workers, services), *([_labelled(facts)] if facts else []), "")


def _labelled(facts: Iterable[tuple[str, Text]]) -> RenderableType:
    grid = Table.grid(
        Column(style="dim", no_wrap=True, min_width=11), Column(overflow="fold"), padding=(0, 2)
    )
    for label, text in facts:
        grid.add_row(label, text)
    return Padding(grid, (0, 0, 0, 2), expand=False)


def _told(trouble: Trouble) -> Iterator[tuple[str, Text]]:
    yield trouble.severity, _text(trouble.what, TONES[trouble.severity])
    if trouble.detail:
        yield "", _text(trouble.detail)
    yield "to do", _text(trouble.advice)


def _facts(now: Progress) -> Iterator[tuple[str, Text]]:
    if now.waiting_for:
        yield "waiting for", _text(now.waiting_for, "yellow")
    for trouble in now.troubles:
        if trouble.campaign == now.id:
            yield from _told(trouble)
    if now.statuses:
        counts = [
            _text(f"{n:,} {status}", "red" * (status in FAILURES)) for status, n in now.statuses.items()
        ]
        yield "runs", Text(", ").join(counts) + (f"; {now.reused:,} from before" if now.reused else "")
    if now.held:
        yield "held", _text(wording.held(now), "yellow")
    if now.hardware_class and now.state in ("active", "paused"):
        yield "class", _text(now.hardware_class + (f", priority {now.priority}" if now.priority else ""))
    for name, race in now.races.items():
        yield "race", _text(f"{name}: {wording.race_standing(race)}")
    for number, one in enumerate(now.failures[:MOST_FAILURES]):
        run = f"run {one.run}, " if one.run else ""
        detail = " ".join(one.detail.split())[:LONGEST_DETAIL]
        where = f"{run}{one.algorithm} on {one.instance}, seed {one.seed}"
        yield "" if number else "failures", _text(f"{where}: {one.status}: {detail}".rstrip(": "))
    for number, stepped in enumerate(wording.past_asides(now)):
        yield "" if number else "workers", _text(stepped, "yellow")
    for reason in now.exploratory:
        yield "exploratory", _text(reason, "yellow")
    if now.error and not any(trouble.detail == now.error for trouble in now.troubles):
        yield "error", _text(now.error, "red")
    if now.verdict:
        yield "verdict", _text(now.verdict)


def _cluster_line(workers: Sequence[Worker], services: Mapping[str, bool]) -> Text:
    heard = [one for one in workers if one.health != "silent"]
    busy, slots = sum(len(one.cells) for one in heard), sum(one.slots for one in heard)
    line = Text(f"{len(heard)} worker{'s' * (len(heard) != 1)}, {busy} of {slots} slots busy")
    if silent := len(workers) - len(heard):
        line.append(f"; {silent} silent", "red")
    if full := sum(one.health == "full" for one in workers):
        line.append(f"; {full} with a full disk", "red")
    for name, alive in services.items():
        if not alive:
            line.append(f"; the {name} is not running", "red")
    return line


def worker_board(workers: Sequence[Worker]) -> RenderableType:
    if not workers:
        return Text("No worker has joined.")
    table = _table("id>", "worker", "class", "busy>", "speed>", "health")
    parts: list[RenderableType] = [table]
    for one in workers:
        health = _text(wording.health(one), TONES[one.health])
        table.add_row(
            str(one.id),
            _text(one.name, "bold"),
            _text(wording.hardware(one)),
            f"{len(one.cells)}/{one.slots}",
            _text(f"{one.speed:.1f}", "yellow" * one.outlier),
            Text(", ").join([health, *(_text(text, "yellow") for text in wording.cautions(one))]),
        )
        if one.cells or one.stepped_aside:
            parts += ["", _text(f"{one.name} ({one.id})", "bold")]
            parts += [_text(f"  {wording.stepped_aside(stepped)}", "yellow") for stepped in one.stepped_aside]
            parts += [_text(f"  {wording.cell(cell)}") for cell in one.cells[:MOST_CELLS]]
        if len(one.cells) > MOST_CELLS:
            parts.append(Text(f"  and {len(one.cells) - MOST_CELLS} more"))
    return Group(*parts)


def _table(*titles: str) -> Table:
    """A title that ends in > heads a column of numbers."""
    columns = (
        Column(title[:-1], justify="right", no_wrap=True)
        if title[-1] == ">"
        else Column(title, overflow="fold")
        for title in titles
    )
    return Table(*columns, box=None, header_style="dim", pad_edge=False)


def _text(text: str, style: str = "") -> Text:
    return Text(escape_controls(text), style)
