"""How a campaign's runs came about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Provenance:
    """How a campaign's runs came about. Every field is plain JSON."""

    name: str
    version: str  # of solverbench
    plan_hash: str
    submitted_at: str  # ISO 8601, UTC
    finished_at: str | None
    source: str  # the campaign file's text
    git: Mapping[str, Any] | None  # commit, dirty
    limits: Mapping[str, Any]  # time, cpu_time, evaluations, memory, threads, output, grace
    # name -> command or python, params, grid, space, code_hash, files {path: sha256},
    # programs {word: sha256}, packages {name: version}
    algorithms: Mapping[str, Mapping[str, Any]]
    validator: str | None
    instances: Sequence[Mapping[str, Any]]  # name, phase, sha256, size
    race: Mapping[str, Any] | None  # the settings
    races: Mapping[str, Mapping[str, Any]]  # algorithm -> race, as in report.json
    hardware_class: str | None
    # name, slots, threads, oversubscribed, outlier, hardware (see solverbench_worker.hardware)
    workers: Sequence[Mapping[str, Any]]
