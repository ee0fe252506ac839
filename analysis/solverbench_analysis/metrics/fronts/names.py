"""The indicators that can be a metric. This module stays light: a campaign file is checked against it."""

from typing import Literal, NamedTuple

from solverbench_analysis.protocol import Direction, Protocol
from solverbench_analysis.study.task_record import TaskRecord

UNION = "union"  # the source of a reference front that was made from the runs
MOST_EXACT_OBJECTIVES = 5  # of a hypervolume


class Indicator(NamedTuple):
    label: str
    needs: Literal["front", "reference_point", "scale", "constraints"]
    direction: Direction = "minimize"


INDICATORS = {
    "hypervolume": Indicator("hypervolume", "reference_point", "maximize"),
    "igd": Indicator("IGD", "front"),
    "igd_plus": Indicator("IGD+", "front"),
    "gd": Indicator("GD", "front"),
    "averaged_hausdorff": Indicator("averaged Hausdorff distance", "front"),
    "averaged_hausdorff_2": Indicator("averaged Hausdorff distance with p = 2", "front"),
    "epsilon": Indicator("additive epsilon", "front"),
    "spacing": Indicator("spacing", "scale"),
    "spread": Indicator("spread", "front"),
    "feasible_rate": Indicator("feasible rate", "constraints", "maximize"),
    "constraint_violation": Indicator("constraint violation", "constraints"),
}


_SHORT = {
    "hv": "hypervolume",
    "igdp": "igd_plus",
    "deltap": "averaged_hausdorff",
    "cv": "constraint_violation",
}


def indicator_named(text: str) -> str | None:
    """From a name as papers write it, such as "IGD+" or "HV"."""
    bare = "".join(filter(str.isalnum, text.lower().replace("+", "plus")))
    return ({name.replace("_", ""): name for name in INDICATORS} | _SHORT).get(bare)


def column_of(protocol: Protocol) -> str:
    """The run table's column. One that holds a smaller budget's values says so."""
    if protocol.at_evaluations:
        return f"{protocol.metric}_at_{protocol.at_evaluations}"
    return f"{protocol.metric}_at_{protocol.at_time:g}s" if protocol.at_time else protocol.metric


def depends_on_runs(task: TaskRecord, protocol: Protocol) -> bool:
    """Whether the metric would take anything from the union of the runs, for want of a reference front."""
    needs = INDICATORS[protocol.metric].needs
    if needs == "constraints" or (task.front and task.source != UNION):
        return False
    scaled = bool(task.ideal and task.nadir)
    if needs == "front" or (protocol.normalise and not scaled):
        return True
    return needs == "reference_point" and not scaled and not task.reference_point
