"""The true fronts of pymoo's problems: its own where those are right."""

import contextlib
import inspect
import math
from collections.abc import Iterator
from typing import Any

import moocore
import numpy as np
from pymoo.problems.many import cdtlz, dcdtlz, dtlz, wfg
from pymoo.util.ref_dirs import get_reference_directions
from pymoo.util.remote import Remote

from solverbench_worker.problems.adapters import front_shapes
from solverbench_worker.problems.adapters.front_shapes import FRONT_POINTS
from solverbench_worker.problems.adapters.unseeded import seeded_generators
from solverbench_worker.problems.variables import Floats


class NotHere(Exception):
    """pymoo would download it."""


@contextlib.contextmanager
def offline() -> Iterator[None]:
    """A front that depended on the network, or on an earlier download, would differ between machines."""

    def refuse(*names: Any, **options: Any) -> None:
        raise NotHere

    load, Remote.load = Remote.load, refuse
    try:
        yield
    finally:
        Remote.load = load


def directions(objectives: int, most: int) -> Floats:
    """Das and Dennis's finest lattice with at most this many points."""
    partitions = 1
    while math.comb(partitions + objectives, objectives - 1) <= most:
        partitions += 1
    return get_reference_directions("das-dennis", objectives, n_partitions=partitions)


def front(made: Any) -> Floats | None:
    """The problem's true front, in about a thousand points where their number can be chosen."""
    if type(made) is dtlz.DTLZ7 or (made.n_obj == 3 and type(made) in (dtlz.DTLZ5, dtlz.DTLZ6)):
        return _from_pareto_set(made)
    if type(made) in (dcdtlz.DC1DTLZ1, dcdtlz.DC1DTLZ3, dcdtlz.DC3DTLZ1, dcdtlz.DC3DTLZ3):
        return _feasible_part(made)
    if type(made) is cdtlz.C3DTLZ1:
        # Each ray meets the front where its last constraint comes to hold. pymoo gives DTLZ1's, all infeasible.
        rays = directions(made.n_obj, FRONT_POINTS)
        return moocore.filter_dominated(rays / (1 + rays.min(axis=1, keepdims=True)))
    if type(made) in (wfg.WFG1, wfg.WFG2):
        # pymoo's WFG1 lies off the front by a rounding error to the power 0.02, and its WFG2 has dominated parts.
        return (front_shapes.wfg1 if type(made) is wfg.WFG1 else front_shapes.wfg2)(made.n_obj)
    if type(made) in (wfg.WFG4, wfg.WFG5, wfg.WFG6, wfg.WFG7, wfg.WFG8, wfg.WFG9):
        # One ellipsoid. pymoo's samples of it miss its ends, and so would misplace the ideal.
        rays = directions(made.n_obj, FRONT_POINTS)
        return made.S * rays / np.linalg.norm(rays, axis=1, keepdims=True)
    takes = inspect.signature(made._calc_pareto_front).parameters
    options: dict[str, Any] = {}
    if "ref_dirs" in takes or (isinstance(made, dtlz.ScaledProblem | dtlz.ConvexProblem) and takes):
        options["ref_dirs"] = directions(made.n_obj, FRONT_POINTS)
    elif "n_pareto_points" in takes:
        options["n_pareto_points"] = FRONT_POINTS
    elif "n_points" in takes and made.n_obj == 2:
        options["n_points"] = FRONT_POINTS
    try:
        with offline(), seeded_generators(0):
            found = made.pareto_front(**options)
    except Exception as error:
        # Some of pymoo's own problems have no front, and say so by raising.
        if isinstance(error, NotHere) or type(made).__module__.startswith("pymoo."):
            return None
        raise
    if found is None:
        return None
    found = np.asarray(found, dtype=float)
    return moocore.filter_dominated(found) if made.n_obj > 1 else found


def _from_pareto_set(made: Any) -> Floats:
    """Fronts that pymoo downloads, or samples roughly. They lie where the distance variables make g least."""
    if isinstance(made, dtlz.DTLZ7):
        positions = front_shapes.dtlz7_positions(made.n_obj - 1)
    else:
        positions = np.column_stack([np.linspace(0, 1, FRONT_POINTS), np.zeros(FRONT_POINTS)])
    distances = np.full(
        (len(positions), made.n_var - made.n_obj + 1), 0.5 if isinstance(made, dtlz.DTLZ5) else 0.0
    )
    return moocore.filter_dominated(made.evaluate(np.hstack([positions, distances])))


def _feasible_part(made: Any) -> Floats:
    """Constraints on the position variables cut DTLZ's front into pieces, and pymoo gives it whole."""
    rays = directions(made.n_obj, 10 * FRONT_POINTS)
    positions = front_shapes.dtlz_positions(rays, linear=isinstance(made, dtlz.DTLZ1))
    distances = np.full((len(positions), made.n_var - made.n_obj + 1), 0.5)
    costs, constraints = made.evaluate(np.hstack([positions, distances]))
    return moocore.filter_dominated(costs[(constraints <= 0).all(axis=1)])
