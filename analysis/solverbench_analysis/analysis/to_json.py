"""An analysis as report.json."""

import math
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from solverbench_analysis.metrics.fronts.columns import references
from solverbench_analysis.stats.omnibus import RankedTest

if TYPE_CHECKING:
    from solverbench_analysis.analysis.result import Analysis

FORMAT = 1


def report_json(analysis: "Analysis") -> dict[str, Any]:
    protocol, record, left_out = analysis.protocol, analysis.study.record, analysis.left_out
    settings = ("claim", "control", "alpha", "alternative", "over_seeds", "relevant", "tolerance", "cutoff")
    control_ranks = analysis.control_ranks
    missing = left_out.cells.groupby(["algorithm", "reason"]).size().rename("runs").reset_index()
    return _plain(
        {
            "format": FORMAT,
            "metric": analysis.metric.name,
            "direction": analysis.metric.direction,
            "label": analysis.metric.label,
            "unit": analysis.metric.unit,
            "n_instances": analysis.n_instances,
            "verdict": analysis.verdict,
            "mode": "exploratory" if analysis.exploratory else "confirmatory",
            "exploratory": analysis.exploratory,
            **({"frozen": analysis.frozen} if analysis.frozen else {}),
            "provisional": analysis.provisional,
            **({"stop": protocol.stop} if protocol.stop else {}),
            **({"hardware": analysis.hardware.to_json()} if analysis.hardware else {}),
            "flags": analysis.flags,
            "protocol": {name: getattr(protocol, name) for name in settings},
            "choice": analysis.choice,
            "average_ranks": analysis.average_ranks,
            "friedman": analysis.friedman,
            "iman_davenport": analysis.iman_davenport,
            "omnibus": analysis.omnibus,
            "critical_difference": analysis.critical_difference,
            "aligned_ranks": _ranked(analysis.aligned, analysis),
            "quade": _ranked(analysis.quade, analysis),
            "reference": analysis.reference,
            "control_ranks": None if control_ranks is None else control_ranks.to_dict("index"),
            "plans": [{"a": a, "b": b, "sizes": sizes} for (a, b), sizes in analysis.plans.items()],
            "comparisons": [
                {
                    "a": test.pair.a,
                    "b": test.pair.b,
                    "p_value": test.p_value,
                    "adjusted": test.adjusted,
                    "benjamini_hochberg": test.benjamini_hochberg,
                    "significant": test.significant,
                    "outcome": test.outcome,
                    "reason": test.reason or (f"not {test.vanishes}" if test.vanishes else None),
                }
                for test in analysis.comparisons
            ],
            "pairs": analysis.pairs,
            "summary": analysis.summary.to_dict("index"),
            "statuses": analysis.statuses.to_dict("index"),
            "overtime": analysis.overtime.to_dict("index"),
            "left_out": {
                "runs": missing.to_dict("records"),
                "instances": left_out.instances,
                "algorithms": left_out.algorithms,
            },
            "new_best_known": analysis.new_best_known,
            "notes": (analysis.pooled or analysis.study).notes,
            "reference_fronts": references((analysis.pooled or analysis.study).problems, protocol),
            "races": {name: race.to_json() for name, race in record.races.items()} if record else {},
            "reads": {name: vars(reads) for name, reads in record.reads.items()} if record else {},
        }
    )


def _ranked(test: RankedTest | None, analysis: "Analysis") -> dict[str, Any] | None:
    if test is None:
        return None
    return asdict(test) | {"average_ranks": dict(zip(analysis.algorithms, test.average_ranks, strict=True))}


def _plain(value: Any) -> Any:
    """Strict JSON has no NaN and no infinity; both become null."""
    if is_dataclass(value) and not isinstance(value, type):
        return _plain(asdict(value))
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return _plain(value.item())
    return None if isinstance(value, float) and not math.isfinite(value) else value
