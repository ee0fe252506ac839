"""How a run can end."""

# We ended these runs, so what they had reported stands. After a crash it cannot be trusted.
STOPPED = ("timeout", "memout", "capped")
BROKEN = ("crash", "no_result", "invalid")
# These say nothing about the algorithm.
ABSENT = ("cancelled", "lost")
STATUSES = ("ok", *STOPPED, *BROKEN, *ABSENT)
