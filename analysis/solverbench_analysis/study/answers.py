"""What a run's answer says of its instance."""

import re
from enum import StrEnum


class Answer(StrEnum):
    SAT = "SAT"
    UNSAT = "UNSAT"
    OPTIMAL = "OPTIMAL"
    FEASIBLE = "FEASIBLE"
    INFEASIBLE = "INFEASIBLE"
    UNBOUNDED = "UNBOUNDED"
    INFEASIBLE_OR_UNBOUNDED = "INFEASIBLE_OR_UNBOUNDED"
    UNKNOWN = "UNKNOWN"


HAS_SOLUTION = (Answer.SAT, Answer.FEASIBLE, Answer.OPTIMAL)
NONE_EXISTS = (Answer.UNSAT, Answer.INFEASIBLE)
# These come with no solution that a validator could check.
UNCHECKED = (*NONE_EXISTS, Answer.UNBOUNDED, Answer.INFEASIBLE_OR_UNBOUNDED)

# As the SAT and MaxSAT competitions' output formats spell them.
_COMPETITIONS = {"SATISFIABLE": Answer.SAT, "UNSATISFIABLE": Answer.UNSAT, "OPTIMUM_FOUND": Answer.OPTIMAL}


def spelling(text: object) -> str:
    """An answer without its letter case and spacing."""
    return re.sub(r"\s+", "_", str(text).strip().upper())


def meaning(text: object) -> Answer | None:
    """None for a solver's own word, which only its user can explain."""
    word = spelling(text)
    return Answer.__members__.get(word) or _COMPETITIONS.get(word)
