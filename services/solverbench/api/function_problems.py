"""The points that runs on function problems found, as tables and as animations."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from solverbench.api import looks
from solverbench.api.arguments import file_name, own_errors
from solverbench.errors import InputError, argument
from solverbench.results.problems.points import RunFilter, tables
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord


@dataclass(frozen=True)
class AnimationFile:
    path: Path
    title: str
    has_points: bool  # whether decision space is shown


def point_tables(
    db: Database, campaign: CampaignRecord, choice: RunFilter, populations: bool, provisional: bool
) -> Iterator[pd.DataFrame]:
    with own_errors():
        plan = looks.allow(db, campaign, provisional)
        for number, table in enumerate(tables(db, campaign.id, plan, choice, populations)):
            if number == 0:
                looks.remember(db, campaign, plan)
            yield table


def animation_format(out: Path | None) -> str:
    from solverbench_analysis.figures.animation import ffmpeg

    if (kind := out.suffix.lower()[1:] if out else "gif") not in ("gif", "mp4"):
        raise InputError(argument("out"), f"{out} is neither a .gif nor an .mp4 file")
    if kind == "mp4":
        ffmpeg()
    return kind


def animate(
    db: Database,
    campaign: CampaignRecord,
    choice: RunFilter,
    out: Path | None,
    *,
    frames: int | None,
    fps: float,
    side_by_side: bool,
    provisional: bool,
) -> AnimationFile:
    from solverbench.api.results import DRAWING
    from solverbench.results.bundle.archive import replacing
    from solverbench.results.problems.animation import load_animation
    from solverbench_analysis.figures.animation import write_animation

    kind = animation_format(out)
    plan = looks.allow(db, campaign, provisional)
    animation = load_animation(db, campaign.id, plan, choice, frames)
    looks.remember(db, campaign, plan)
    out = out or Path(f"{file_name(campaign.name)}.gif")
    with DRAWING, replacing(out) as partial:
        write_animation(animation, partial, kind, fps, side_by_side)
    return AnimationFile(out, animation.title, animation.has_points)
