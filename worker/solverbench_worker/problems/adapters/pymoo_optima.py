"""The optima that pymoo misstates by more than 1e-8, as its problems define them.

Those of the G problems allow each equality its tolerance of 1e-4, as in Liang et al. (2006), "Problem definitions
and evaluation criteria for the CEC 2006 special session on constrained real-parameter optimization".
"""

from collections.abc import Callable
from typing import Any

from pymoo.problems import single

from solverbench_worker.problems.task import EQUALITY_TOLERANCE

SCHWEFEL_TERM = 1.2727566229e-05  # the least of 418.9829 - x sin(sqrt(x)); the constant is rounded

CORRECTED: dict[type, Callable[[Any], float | None]] = {
    single.G2: lambda made: {2: -0.3649797458786, 10: -0.7473103615261, 20: -0.8036191041255873}.get(
        made.n_var
    ),
    single.G3: lambda made: -((1 + EQUALITY_TOLERANCE) ** (made.n_var / 2)),
    single.G5: lambda _: 5126.4967140071,
    single.G10: lambda _: 7049.24802052866,
    single.G13: lambda _: 0.053941514041898,
    single.G17: lambda _: 8853.533874806484,  # later papers'; the report has 8853.5397
    single.G18: lambda _: -0.866025403784439,
    single.G20: lambda _: None,  # no feasible point is known
    single.G22: lambda _: 236.313132748,  # SLSQP's, from the report's point, which has 236.431
    single.G23: lambda _: -400.0551,
    single.Schwefel: lambda made: made.n_var * SCHWEFEL_TERM,
    single.PressureVessel: lambda _: 5885.33277361645,
    single.CantileveredBeam: lambda _: 92.7693083165,
}
