"""MiniSat, tested on 2.2.1."""

from solverbench_worker.reading.presets.preset import NUMBER
from solverbench_worker.reading.presets.sat import ANSWER, NOT_WHOLE, SatPreset

_INTEGERS = "rfirst|phase-saving|ccmin-mode|cpu-lim|mem-lim|verb|sub-lim|grow|cl-lim"
_REALS = "rnd-freq|rnd-seed|gc-frac|rinc|var-decay|cla-decay|simp-gc-frac"


class Minisat(SatPreset):
    # Without -rnd-init the seed changes nothing. The last word makes it print its model, as the others do.
    command = ("minisat", "-rnd-init", "-rnd-seed={seed}", "{params}", "{instance}", "/dev/stdout")
    option = "-{name}={value}"
    flags = ("-{name}", "-no-{name}")
    time_option = "-cpu-lim="
    parse = {"answer": ANSWER, "conflicts": r"^conflicts +: (\d+)", "decisions": r"^decisions +: (\d+)"}
    solution = r"^((?:-?\d+ )*0)$"
    complaints = ("ERROR! Unknown flag", "ERROR! value <")
    misread = rf"-(?:{_INTEGERS})={NOT_WHOLE}|-(?:{_REALS})=(?!{NUMBER}(?: |$))\S+"


PRESET = Minisat()
