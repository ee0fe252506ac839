"""The real solvers of the tuning benchmark."""

from exact_solvers import Cadical, Cbc, Highs, Minisat
from heuristics import Cma, Evolution, Pyvrp

DEVELOPED_ON = {"minisat": Minisat, "cadical": Cadical, "cbc": Cbc, "pyvrp": Pyvrp, "evolution": Evolution}
# Kept out of the tuner's development, and tuned only to be reported.
HELD_OUT = {"highs": Highs, "cma": Cma}
SOLVERS = DEVELOPED_ON | HELD_OUT
