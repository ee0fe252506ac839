"""The course of a race: how long each candidate lasted."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from solverbench_analysis.figures.canvas import INK, MUTED, Plot, arrange, key, panels, styled
from solverbench_analysis.figures.line_styles import COLOURS, GREY, shorten
from solverbench_analysis.figures.scales import row_axis
from solverbench_analysis.study.race_record import RaceRecord

MOST_NAMED = 26


def _stretches(steps: Sequence[int]) -> list[tuple[int, int]]:
    """The unbroken spans that the steps cover, where step n lasts from n - 1 to n."""
    ran = set(steps)
    starts, ends = (sorted(step for step in ran if step + side not in ran) for side in (-1, 1))
    return [(start - 1, end) for start, end in zip(starts, ends, strict=True)]


@styled()
def race_eliminations(race: RaceRecord | Mapping[str, Any], *, colour: str = COLOURS[0]) -> Plot:
    """A line for each candidate of a race (as in report.json), from its first step to its elimination.

    The line is thin where a tuner kept the candidate without running it.
    """
    if not isinstance(race, RaceRecord):
        race = RaceRecord.from_json(race)
    dropped = {entry.variant: entry.step for entry in race.eliminations}
    places = {name: place for place, name in enumerate(race.survivors)}
    steps = {candidate.name: candidate.steps for candidate in race.candidates}
    winner = race.winner.name
    spans = {
        c.name: (min(c.steps) - 1, dropped.get(c.name, max(c.steps))) for c in race.candidates if c.steps
    }
    order = sorted(spans, key=lambda n: (n != winner, places.get(n, len(places)), -spans[n][1], spans[n][0]))
    figure, (ax,) = panels()
    named = len(order) <= MOST_NAMED
    if named:
        owners = race.algorithms
        prefix = f"{owners[0]}[" if len(owners) == 1 else None
        labels = [n[len(prefix) : -1] if prefix and n.startswith(prefix) else n for n in order]
        height = min(row_axis(ax, shorten(labels, 44)), max(0.8, 0.19 * len(order)))
    else:
        height = 2.8
        ax.set_ylim(len(order) * 1.02, -0.03 * len(order))
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    thick = min(2.5, 0.6 * 72 * height / max(len(order), 1))
    legend = []
    for label, names, line, end in (
        ("winner" if race.finished else "leader", [winner], colour, {"marker": "*", "markersize": 9}),
        ("survived", [n for n in order if n in places and n != winner], MUTED, {"marker": "o"}),
        ("eliminated", [n for n in order if n not in places], GREY, {"marker": "x", "markeredgecolor": INK}),
    ):
        rows = [(y, *spans[name]) for y, name in enumerate(order) if name in names]
        if rows:
            lives = [[(first, y), (last, y)] for y, first, last in rows]
            ax.add_collection(LineCollection(lives, colors=line, linewidths=thick / 6, gid=label))
            runs = [[(a, y), (b, y)] for y, _, _ in rows for a, b in _stretches(steps[order[y]])]
            ax.add_collection(LineCollection(runs, colors=line, linewidths=thick))
            style: dict[str, Any] = {"color": line, "markersize": 4.5 if named else 2, **end}
            ax.plot([r[2] for r in rows], [r[0] for r in rows], linestyle="none", **style)
            legend.append(key(label, linewidth=2, **style))
    ax.set_xlim(0, 1.03 * max((last for _, last in spans.values()), default=1))
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    ax.xaxis.grid(True)
    xlabel = "blocks (one tuning instance with one seed)"
    lifetimes = [(name, spans[name][0] + 1, spans[name][1], name in places) for name in order]
    data = pd.DataFrame(lifetimes, columns=["candidate", "first_block", "last_block", "survived"])
    return arrange(
        figure, height=height, xlabel=xlabel, ylabel="" if named else "candidates", legend=legend, data=data
    )
