"""Where a task's reference front comes from. This module stays light: a campaign file is checked against it."""

from solverbench_analysis.metrics.catalogue import INDICATORS
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.task_record import TaskRecord

UNION = "union"  # the source of a reference front that was made from the runs


def depends_on_runs(task: TaskRecord, protocol: Protocol) -> bool:
    """Whether the metric would take anything from the union of the runs, for want of a reference front."""
    needs = INDICATORS[protocol.metric].needs
    if needs == "constraints" or (task.front and task.source != UNION):
        return False
    scaled = bool(task.ideal and task.nadir)
    if needs == "front" or (protocol.normalise and not scaled):
        return True
    return needs == "reference_point" and not scaled and not task.reference_point
