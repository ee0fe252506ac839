"""The real solvers of the tuning benchmark."""

from exact_solvers import Cadical, Cbc, Clasp, Highs, Minisat
from heuristics import Cma, Evolution, Moead, Pyvrp, Swarm

DEVELOPED_ON = {
    "minisat": Minisat,
    "cadical": Cadical,
    "cbc": Cbc,
    "pyvrp": Pyvrp,
    "evolution": Evolution,
    "highs": Highs,
    "cma": Cma,
}
# Kept out of the development of the search, though not of the rules for a CPU budget.
HELD_OUT = {"clasp": Clasp, "moead": Moead, "swarm": Swarm}
SOLVERS = DEVELOPED_ON | HELD_OUT
