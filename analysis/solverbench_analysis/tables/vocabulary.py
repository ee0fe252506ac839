"""The usual names of columns, likeliest first, and what a measure's name settles."""

import re
from collections.abc import Iterable, Sequence

from solverbench_analysis.protocol import Direction
from solverbench_analysis.tables.spelling import key_of


def _names(words: str, endings: Sequence[str] = ("",)) -> tuple[str, ...]:
    return tuple(word + ending for word in words.split() for ending in endings)


def _after(beginnings: str, words: str) -> tuple[str, ...]:
    """The words alone, then after each beginning."""
    return _names(words) + _names(beginnings, words.split())


_NAMED = ("", "name", "id", "s")
SETTING = _names("configuration config setting variant version param parameter", _NAMED)
ALGORITHM = (
    _names("algorithm algo alg solver method classifier optimizer optimiser heuristic planner tool", _NAMED)
    + _names("approach model learner estimator technique strategy candidate system", _NAMED)
    + _names("metaheuristic agent solverconfig solverconfiguration", _NAMED)
    + SETTING
)
INSTANCE = _names(
    "instance inst problem prob dataset task function func fn benchmark testcase graph file case", _NAMED
) + _names(
    "fid testfunction testproblem probleminstance data instancefile instancepath problemfile inputfile "
    "benchmarkinstance benchmarkfunction testinstance"
)
ROW_NAME = _names("name id no nr index idx row unnamed0")  # of whatever the rows are
_NUMBERED = ("", "id", "no", "number", "index")
STEP = _names("iteration iter", _NUMBERED)  # of an experiment, or within one run
SEED = (
    _names(
        "seed randomseed rngseed run repetition rep repeat replicate replication trial execution fold resample",
        _NUMBERED,
    )
    + STEP
)
MEASURE = _names("metric measure indicator variable", ("", "name"))
STATUS = _names("status runstatus solverstatus solvestatus terminationstatus termination outcome")
MAYBE_STATUS = _names("result answer state")
ERROR = _names("error exception", ("", "s", "message", "msg"))  # where it holds words
HAS_RESULT = _after("is has was solution", "found feasible valid correct") + _names(
    "hassolution foundsolution"
)
SUCCEEDED = _after(
    "is has was run", "solved success successful succeeded converged optimal finished completed ok"
) + _names("optimumfound optimalfound targetreached reachedtarget")
TIMED_OUT = _after("is has was hit", "timeout timedout censored") + _names("timelimitreached hittimelimit")
MEMED_OUT = _after("is has was hit", "memout oom outofmemory")
FAILED = _after("is has was run", "failed failure crashed crash infeasible invalid unsolved") + _names(
    "haserror"
)
CUTOFF = _names("cutoff cutofftime timelimit plannertimelimit")
STANDARD = (*CUTOFF, "phase", "used")  # read by these names in any layout
BEST_KNOWN = _names("bestknown bks bkv optimum opt optimal optimalvalue fopt optimalcost optimalsolution")
PART_OF_INSTANCE = _names("dimension dim dimensions domain size n family suite")
FEATURE = PART_OF_INSTANCE + _names(
    "m d k v e radius density class category group type instanceclass instancesize problemsize lb ub "
    "lowerbound upperbound"
)
FEATURE += _after(
    "n nb no num numof numberof",
    "nodes vertices edges arcs cities jobs machines items customers vehicles variables vars clauses constraints",
)
AVERAGE = _names("mean average avg total overall geomean geometricmean std stdev")
DERIVED = _names("difference diff ratio improvement")  # from other columns of a wide table
SUMMARY = _names(
    "mean average avg median total sum geomean geometricmean overall std stdev sd wins"
) + _names("mean average avg", ("rank", "ranks", "ranking"))
OBJECTIVE = _names("objective obj objectivevalue value metricvalue fitness score result quality")
# Excel saves a truth value in its own language.
TRUTH = dict.fromkeys(_names("true t yes y 1 1.0 1,0 wahr vrai verdadero"), True)
TRUTH |= dict.fromkeys(_names("false f no n 0 0.0 0,0 falsch faux falso"), False)

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "msec": 1e-3, "millis": 1e-3}
_SECONDS |= {"milliseconds": 1e-3, "microseconds": 1e-6, "nanoseconds": 1e-9}
_SECONDS |= dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0) | dict.fromkeys(
    ("min", "mins", "minutes"), 60.0
)
_SECONDS |= dict.fromkeys(("h", "hours"), 3600.0)
_OTHER_UNITS = {"kb", "mb", "gb", "kib", "mib", "gib", "bytes", "pct", "percent"}
_QUALIFIERS = "(?:mean|avg|average|median|best|final|total|test|val|validation|train|training)*"
_TIME = re.compile(
    _QUALIFIERS + r"(?:(?:run|running|wall|clock|cpu|user|real|elapsed|solve|solver|solving|solution|search|"
    r"exec|execution|fit|planner|comp|computation|computing|compute)*time|duration|elapsed|wall|wallclock|cpu|"
    r"time(?:taken|used|spent|elapsed|tosolve|tosolution)|seconds|secs|par\d+)"
)
_LOWER = re.compile(
    _QUALIFIERS + r"(?:(?:abs|absolute|rel|relative|squared|classification)*error(?:rate)?|err|loss|logloss|"
    r"(?:plan|tour|solution)?cost|regret|(?:optimality|mip|duality|primal|relative|rel)?gap|makespan|tardiness|"
    r"tourlength|planlength|r?mse|mae|mape|a?rpd|igd\+?|igdplus|gd|(?:primal|dual)?residual|latency|"
    r"(?:peak|max)?memory|expansions|violations?|ert)"
)
# Not precision: in black-box optimisation, that is the distance to the optimum.
_HIGHER = re.compile(
    _QUALIFIERS + r"(?:(?:balanced)?accuracy|acc|recall|f1(?:score)?|(?:roc)?auc|auroc|r2|mcc|"
    r"hv|hypervolume|profit|reward|coverage|solved|successrate|throughput|speedup)"
)


_FOOT = SUMMARY + _names("min max minimum maximum best worst solved unsolved timeouts count dev standard")
_FOOT += _names("deviation geometric shifted number of rank")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+\+?", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def split_unit(name: str) -> tuple[str, str]:
    """ "CPU time (ms)" -> ("cputime", "ms")."""
    words = _words(name)
    if len(words) > 1 and (words[-1] in _SECONDS or words[-1] in _OTHER_UNITS):
        return "".join(words[:-2] if words[-2] == "in" else words[:-1]), words[-1]
    return "".join(words), ""


def named(columns: Iterable[str], usual: Sequence[str]) -> list[str]:
    """The columns that have one of the usual names, likeliest first."""
    own = {column: column.partition("\\")[0] for column in columns}  # a corner may say rows\columns
    keys = {
        column: key_of(name) if key_of(name) in usual else split_unit(name)[0] for column, name in own.items()
    }
    return sorted((column for column in keys if keys[column] in usual), key=lambda c: usual.index(keys[c]))


def is_unnamed(column: str) -> bool:
    """Whether the file gives the column no heading."""
    return re.fullmatch(r"column \d+|#", column) is not None


def is_exit_code(name: str) -> bool:
    return re.fullmatch(r"(exit|return|ret)(code|status)s?|exit", key_of(name)) is not None


def is_best_known(name: str) -> bool:
    """ "Best value known" and "inst.bks" are, but not "gap to BKS"."""
    words = set(_words(name))
    says_so = words & {"bks", "bkv"} or ("known" in words and words & {"best", "optimum"})
    return bool(named([name], BEST_KNOWN) or (says_so and not words & {"gap", "to", "from", "dev", "rpd"}))


def is_time(name: str) -> bool:
    return _TIME.fullmatch(split_unit(name)[0]) is not None


def mentions_time(name: str) -> bool:
    """Whether it may be a time, as time_to_best is."""
    return any(map(is_time, _words(name))) or re.search(r"[(\[](m?s|sec)[)\]]", name) is not None


def is_footer(name: str) -> bool:
    """Whether it can name a row that sums up those above: "Max", "Average gap (%)", but not "sum_squares"."""
    words = [word for word in _words(name) if word not in _SECONDS or word in _FOOT]
    return key_of(name) in SUMMARY or (
        any(word in _FOOT for word in words) and all(word in _FOOT or is_measure(word) for word in words)
    )


def may_be_footer(name: str) -> bool:
    """As "Friedman rank" is, and the function "Sum Squares" is not."""
    return key_of(name) == "pvalue" or (" " in name and any(word in _FOOT for word in _words(name)))


def seconds_per_unit(name: str, otherwise: float = 1.0) -> float:
    return _SECONDS.get(split_unit(name)[1], otherwise)


def direction_of(name: str) -> Direction | None:
    """The direction, if the name leaves no doubt. Objective, value, score and fitness leave some."""
    key = split_unit(name)[0]
    if is_time(name) or _LOWER.fullmatch(key):
        return "minimize"
    return "maximize" if _HIGHER.fullmatch(key) else None


def is_measure(name: str) -> bool:
    return direction_of(name) is not None or key_of(name) in OBJECTIVE


def is_statistic(name: str) -> bool:
    """Whether it can head one of an algorithm's several columns."""
    return is_measure(name) or split_unit(name)[0] in SUMMARY + STATUS + _names(
        "best worst min max iqr nodes"
    )
