"""Phrases that the terminal and the web page share."""

from solverbench.campaign.file.quantities import format_duration
from solverbench.monitor.fleet import RunningCell, Worker
from solverbench.monitor.progress import Progress
from solverbench.monitor.race_standing import RaceStanding
from solverbench.store.records import Phase, SteppedAside

MOST_SURVIVORS = 4


def rate(now: Progress) -> str:
    value = now.cells_per_second
    return "" if value is None else f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def time_left(now: Progress) -> str:
    if not now.seconds_left:
        return ""
    return ("≤ " if now.phase == Phase.TUNING else "") + format_duration(now.seconds_left)


def count(now: Progress) -> str:
    return f"{now.done:,}/{'≤' * (now.phase == Phase.TUNING)}{now.total:,}"


def race_effort(race: RaceStanding) -> str:
    runs = f"{race.runs_used:,}" + (f" of {race.budget:,}" if race.budget else "")
    return f"{race.blocks_used:,} blocks and {runs} runs"


def race_standing(race: RaceStanding) -> str:
    if race.finished:
        return f"won by {race.winner.name} after {race_effort(race)}"
    alive = race.survivors
    more = f" and {len(alive) - MOST_SURVIVORS} more" if len(alive) > MOST_SURVIVORS else ""
    entered = len(alive) + len({one.variant for one in race.eliminations} - set(alive))
    return (
        f"{len(alive)} of {entered} left after {race_effort(race)}: {', '.join(alive[:MOST_SURVIVORS])}{more}"
    )


def health(worker: Worker) -> str:
    if worker.health == "full":
        return "disk full"
    return f"silent for {format_duration(worker.silent_for)}" if worker.health == "silent" else worker.health


def hardware(worker: Worker) -> str:
    return ", ".join([worker.hardware_class, *(f"{name}={count}" for name, count in worker.has.items())])


def cautions(worker: Worker) -> list[str]:
    found = {"speed unlike its class's": worker.outlier, "oversubscribed": worker.oversubscribed}
    return [text for text, applies in found.items() if applies]


def held(now: Progress) -> str:
    return f"{now.held:,} failed run{'s' * (now.held != 1)}, until a sound run shows that the set-up works"


def stepped_aside(one: SteppedAside) -> str:
    what = f"{one.algorithm} in {one.campaign}" if one.algorithm else f"all of {one.campaign}"
    return f"{one.worker} has stepped aside for {what}: {one.reason.splitlines()[0]}"


def past_asides(now: Progress) -> list[str]:
    """While a campaign is active they are among its troubles, and an error gives them in full."""
    return [] if now.state == "active" or now.error else [stepped_aside(one) for one in now.stepped_aside]


def cell(one: RunningCell) -> str:
    again = f", attempt {one.attempt}" if one.attempt > 1 else ""
    return f"{one.campaign}: {one.algorithm} on {one.instance}, seed {one.seed}, {format_duration(one.seconds)}{again}"
