"""The problems and algorithms that `library = "..."` can name, and what each algorithm can take on."""

from typing import Literal, NamedTuple

_ADAPTERS = "solverbench_worker.problems.adapters"
INSTALL = 'pip install ".[problems]"'

# Stored runs are reused while these stay the same. Raise one by hand when a change to the harness or to that
# adapter could make a run come out differently.
HARNESS_VERSION = 1
ADAPTER_VERSIONS = {
    "pymoo problems": 1,
    "ioh problems": 1,
    "pymoo algorithms": 1,
    "scipy algorithms": 1,
    "cma algorithms": 1,
    "optuna algorithms": 1,
    "scipy equalities": 1,  # for EXACT_EQUALITIES, and only in a campaign that has equalities
}
EXACT_EQUALITIES = ("scipy:slsqp", "scipy:cobyla")

FACTORIES = {"pymoo": f"{_ADAPTERS}.pymoo_problems:problem", "ioh": f"{_ADAPTERS}.ioh_problems:problem"}


class Method(NamedTuple):
    source: str  # the library's own name for it
    objectives: Literal["one", "several", "any"] = "one"
    constraints: bool = True


ALGORITHMS = {
    "pymoo:ga": Method("soo.nonconvex.ga:GA"),
    "pymoo:de": Method("soo.nonconvex.de:DE"),
    "pymoo:pso": Method("soo.nonconvex.pso:PSO"),
    "pymoo:es": Method("soo.nonconvex.es:ES"),
    "pymoo:isres": Method("soo.nonconvex.isres:ISRES"),
    "pymoo:nsga2": Method("moo.nsga2:NSGA2", "any"),
    "pymoo:nsga3": Method("moo.nsga3:NSGA3", "several"),
    "pymoo:moead": Method("moo.moead:MOEAD", "several", constraints=False),
    "pymoo:rvea": Method("moo.rvea:RVEA", "several"),
    "pymoo:spea2": Method("moo.spea2:SPEA2", "several"),
    "pymoo:smsemoa": Method("moo.sms:SMSEMOA", "several"),
    "scipy:differential_evolution": Method("differential_evolution"),
    "scipy:dual_annealing": Method("dual_annealing", constraints=False),
    "scipy:direct": Method("direct", constraints=False),
    "scipy:nelder_mead": Method("Nelder-Mead", constraints=False),
    "scipy:powell": Method("Powell", constraints=False),
    "scipy:l_bfgs_b": Method("L-BFGS-B", constraints=False),
    "scipy:slsqp": Method("SLSQP"),
    "scipy:cobyla": Method("COBYLA"),
    "cma:cma_es": Method("CMAEvolutionStrategy"),
    "optuna:tpe": Method("TPESampler", "any"),
    "optuna:gp": Method("GPSampler", "any"),
    "optuna:nsga2": Method("NSGAIISampler", "any"),
    "optuna:qmc": Method("QMCSampler", "any"),
    "optuna:random": Method("RandomSampler", "any"),
}


def normal(name: str) -> str:
    """A catalogue's key, from a name as people write it: "pymoo:NSGA-II" is "pymoo:nsga2"."""

    def bare(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower().replace("iii", "3").replace("ii", "2")))

    known = {bare(key): key for key in ALGORITHMS} | {"cma": "cma:cma_es"}
    return known.get(bare(name), name)


def function_of(key: str) -> str:
    library, _, name = key.partition(":")
    return f"{_ADAPTERS}.{library}_algorithms:{name}"


def factory_of(name: str) -> str:
    """The "module:function" that makes a library's problems. A user's own factory is named so already."""
    return FACTORIES.get(name, name)
