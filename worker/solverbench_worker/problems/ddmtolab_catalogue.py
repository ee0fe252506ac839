"""What D2MTOLab holds. Its algorithms' declarations are read from their source, since importing takes PyTorch.

The exceptions listed here were observed by `benchmarks/ddmtolab_survey.py`, which checks them.
"""

import ast
import functools
import importlib.util
from pathlib import Path
from typing import NamedTuple

VERSION = "1.0.10"


class Suite(NamedTuple):
    source: str  # module:class, within ddmtolab.Problems
    problems: tuple[str, ...]

    @property
    def is_application(self) -> bool:
        """Such a problem may take a while to evaluate."""
        return self.source.startswith("RWO.")


def _suite(source: str, count: int, prefix: str = "P") -> Suite:
    return Suite(source, tuple(f"{prefix}{number}" for number in range(1, count + 1)))


SUITES = {
    "cec17_mtso": _suite("MTSO.cec17_mtso:CEC17MTSO", 9),
    "cec17_mtso_10d": _suite("MTSO.cec17_mtso_10d:CEC17MTSO_10D", 9),
    "cec19_matso": _suite("MTSO.cec19_matso:CEC19MaTSO", 6),
    "cmt": _suite("MTSO.cmt:CMT", 9, "CMT"),
    "many_task_10d": _suite("MTSO.many_task_10d:ManyTask_10D", 4),
    "stop": _suite("MTSO.stop:STOP", 12, "STOP"),
    "cec17_mtmo": _suite("MTMO.cec17_mtmo:CEC17MTMO", 9),
    "cec19_mtmo": _suite("MTMO.cec19_mtmo:CEC19MTMO", 10),
    "cec19_matmo": _suite("MTMO.cec19_matmo:CEC19_MaTMO", 6),
    "cec21_mtmo": _suite("MTMO.cec21_mtmo:CEC21MTMO", 10),
    "mtmo_dtlz": _suite("MTMO.mtmo_dtlz:MTMO_DTLZ", 1),
    "mtmo_instance": _suite("MTMO.mtmo_instance:MTMOInstances", 2),
    "cec10_cso": _suite("STSO.cec10_cso:CEC10_CSO", 18),
    "classical_so": _suite("STSO.classical_so:CLASSICALSO", 9),
    "stsotest": _suite("STSO.stsotest:STSOtest", 9),
    "cf": _suite("STMO.CF:CF", 10, "CF"),
    "dtlz": _suite("STMO.DTLZ:DTLZ", 9, "DTLZ"),
    "mw": _suite("STMO.MW:MW", 14, "MW"),
    "uf": _suite("STMO.UF:UF", 10, "UF"),
    "wfg": _suite("STMO.WFG:WFG", 9, "WFG"),
    "zdt": _suite("STMO.ZDT:ZDT", 6, "ZDT"),
    "mo_scp": _suite("RWO.mo_scp:MO_SCP", 2),
    "pepvm": _suite("RWO.pepvm:PEPVM", 1),
    "pkacp": _suite("RWO.pkacp:PKACP", 1),
    "scp": _suite("RWO.scp:SCP", 1),
    "sopm": _suite("RWO.sopm:SOPM", 2),
    "tsp": _suite("RWO.tsp:TSP", 6),
}
SUITES_LEFT_OUT = {
    "nn_training": "it downloads its data",
    "pinn_hpo": "each evaluation trains a network, from weights that the run's seed does not decide",
}
PROBLEMS_LEFT_OUT = {
    ("cf", "CF6"): "its constraints raise a NameError",
    ("cf", "CF7"): "its constraints raise a NameError",
    ("mtmo_dtlz", "P1"): "making it raises a TypeError",
}
ALGORITHMS_LEFT_OUT = {
    "DSAEA_PS": "it raises a ValueError, also when called directly",
    "EEI_BO": "its acquisition function raises a TypeError, also when called directly",
    "EEI_BO_plus": "its acquisition function raises a TypeError, also when called directly",
    "SSDE": "it raises an UnboundLocalError, also when called directly",
}

# These choose which task each evaluation goes to.
POOLING = {"DTSKT", "EMT_PD", "G_MFEA", "MFEA_AKT", "MFEA_DGD", "MFEA_VC", "MTEA_D_DN", "SSLT_DE"}
# These tell of no population of evaluated points. Nor do those that are declared to be for expensive problems.
NO_POPULATION = {"DTSKT", "G_MFEA", "SREMTO", "TNG_SNES"}


@functools.cache
def modules() -> dict[str, Path]:
    """Each algorithm's file, by its name. Its folder is STSO, STMO, MTSO or MTMO."""
    spec = importlib.util.find_spec("ddmtolab")
    assert spec is not None and spec.origin is not None
    files = sorted(Path(spec.origin).parent.glob("Algorithms/[SM]T[SM]O/*.py"))
    return {file.stem: file for file in files if file.stem != "__init__"}


@functools.cache
def declared(name: str) -> dict[str, str]:
    """The algorithm's `algorithm_information`."""
    for node in ast.walk(ast.parse(modules()[name].read_bytes())):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "algorithm_information":
            return ast.literal_eval(node.value)
    raise LookupError(f"{name} declares no algorithm_information")


def has_population(name: str) -> bool:
    return declared(name)["expensive"] == "False" and name not in NO_POPULATION
