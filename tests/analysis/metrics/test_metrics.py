import subprocess
import sys

import pytest

from solverbench_analysis import InputError, Protocol
from solverbench_analysis.metrics.catalogue import BUILTIN, resolve
from solverbench_analysis.metrics.metric import Metric


def test_checking_a_protocol_loads_no_heavy_library():
    code = (
        "import sys, solverbench_analysis.metrics.catalogue, solverbench_analysis.stats.power;"
        "print(*{'numpy', 'pandas', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


def test_every_metric_has_a_formula():
    assert [name for name, one in BUILTIN.items() if one.derived and type(one).score is Metric.score] == []


def test_what_metrics_need():
    gap = resolve(Protocol("gap", sense="maximize"))
    assert (gap.direction, gap.unit, gap.requires, gap.needs_best_known) == (
        "minimize",
        "%",
        ("objective",),
        True,
    )
    assert gap.axis_label == "Gap to the best known (%)"
    time = resolve(Protocol("par2", cutoff=5))
    assert (time.is_time, time.requires, time.label) == (True, (), "PAR2 time")
    own = resolve(Protocol("reported.gap", direction="minimize"))
    assert (own.builtin, own.requires, own.axis_label) == (False, ("gap",), "gap")
    assert resolve(Protocol(sense="minimize", at_time=1)).needs_trajectories
    assert not resolve(Protocol("time", cutoff=5, at_time=1)).needs_trajectories
    assert not resolve(Protocol("ert", sense="minimize", evaluations=9, targets={"a": 1})).needs_best_known


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"metric": "conflicts"}, "analysis.direction"),
        ({"metric": "gap"}, "objective"),
        ({}, "objective"),
        ({"metric": "time"}, "limits.time"),
        ({"metric": "ert", "sense": "minimize"}, "limits.evaluations"),
        ({"metric": "gap", "sense": "maximize", "direction": "maximize"}, "analysis.direction"),
        ({"sense": "maximize", "direction": "minimize"}, "analysis.direction"),
        ({"metric": "x", "direction": "max"}, "analysis.direction"),
        ({"metric": "par0", "cutoff": 1}, "analysis.par"),
        ({"metric": "time", "cutoff": 1, "at_time": 2}, "analysis.at_time"),
        ({"metric": "time", "cutoff": 1, "at_evaluations": 2}, "analysis.at_evaluations"),
        ({"metric": "x", "direction": "minimize", "at_time": 2}, "analysis.at_time"),
        ({"alpha": 5}, "analysis.alpha"),
        ({"relevant": -1}, "analysis.relevant"),
        ({"alternative": "better"}, "analysis.alternative"),
        ({"control": "a", "quoted": ("a",)}, "analysis.control"),
    ],
)
def test_errors_name_the_key(settings, key):
    with pytest.raises(InputError, match=f"^{key}: "):
        resolve(Protocol(**settings))
