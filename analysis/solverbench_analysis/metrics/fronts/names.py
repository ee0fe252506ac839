"""Where a task's reference front comes from. This module stays light: a campaign file is checked against it."""

from solverbench_analysis.metrics.catalogue import INDICATORS
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.task_record import TaskRecord

UNION = "union"  # the source of a reference front that was made from the runs


def has_flat_objective(task: TaskRecord) -> bool:
    """Whether its reference front gives some objective no scale, so that the runs must."""
    from solverbench_analysis.metrics.fronts.costs import front_and_ends, is_flat  # NumPy is slow to import

    _, ideal, nadir = front_and_ends(task)
    return bool(task.nadir_from_runs or is_flat(ideal, nadir).any())


def depends_on_runs(task: TaskRecord, protocol: Protocol) -> bool:
    """Whether the metric would take anything from the runs, for want of a reference front or of a scale."""
    needs = INDICATORS[protocol.metric].needs
    if needs == "constraints":
        return False
    if task.front and task.source != UNION:
        takes_scale = protocol.normalise or (needs == "reference_point" and not task.reference_point)
        return takes_scale and has_flat_objective(task)
    scaled = bool(task.ideal and task.nadir)
    if needs == "front" or (protocol.normalise and not scaled):
        return True
    return needs == "reference_point" and not scaled and not task.reference_point
