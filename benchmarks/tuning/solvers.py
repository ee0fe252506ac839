"""The real solvers of the tuning benchmark."""

from exact_solvers import Cadical, Cbc, Highs, Minisat
from heuristics import Cma, Evolution, Pyvrp

DEVELOPED_ON = {"minisat": Minisat, "cadical": Cadical, "cbc": Cbc, "pyvrp": Pyvrp, "evolution": Evolution}
# Named before the tuner was written, and never tuned until it was finished.
HELD_OUT = {"highs": Highs, "cma": Cma}
SOLVERS = DEVELOPED_ON | HELD_OUT
