"""The part of a plan that makes it an ablation of another campaign."""

from typing import Any

from solverbench.campaign.frozen import Frozen


class PlannedPath(Frozen):
    start: dict[str, Any]
    winner: dict[str, Any]
    budget: int
    unused_from: int | None  # the first seed number that tuning never used; None allows the declared only


class PlannedAblation(Frozen):
    campaign: str
    campaign_id: int
    paths: dict[str, PlannedPath]  # by algorithm
    notes: tuple[str, ...]  # why other tuned algorithms have none
