"""The problems and algorithms that `library = "..."` can name, and what each algorithm can take on."""

from typing import Literal, NamedTuple

from solverbench_worker.problems import ddmtolab_catalogue

_ADAPTERS = "solverbench_worker.problems.adapters"
# The extra that installs each library, by the name under which it is imported.
EXTRAS = dict.fromkeys(("pymoo", "ioh", "cocoex", "cma", "optuna"), "problems") | {"ddmtolab": "ddmtolab"}

# Stored runs are reused while these stay the same. Raise one by hand when a change to the harness or to that
# adapter could make a run come out differently.
HARNESS_VERSION = 1
ADAPTER_VERSIONS = {
    "pymoo problems": 1,
    "ioh problems": 1,
    "coco problems": 1,
    "ddmtolab problems": 1,
    "ddmtolab algorithms": 1,
    "pymoo algorithms": 1,
    "scipy algorithms": 1,
    "cma algorithms": 1,
    "optuna algorithms": 1,
    "scipy equalities": 1,  # for EXACT_EQUALITIES, and only in a campaign that has equalities
}
EXACT_EQUALITIES = ("scipy:slsqp", "scipy:cobyla")

FACTORIES = {
    library: f"{_ADAPTERS}.{library}_problems:problem" for library in ("pymoo", "ioh", "coco", "ddmtolab")
}


class Method(NamedTuple):
    source: str  # the library's own name for it
    objectives: Literal["one", "several", "any"] = "one"
    constraints: bool = True
    population: bool = True  # it says which points it holds
    paced: bool = False  # by its budget of evaluations, which it so needs
    multitask: bool = False  # it needs several tasks
    equal_dimensions: bool = False  # in all of them
    pools: bool = False  # it chooses which task each evaluation goes to


ALGORITHMS = {
    "pymoo:ga": Method("soo.nonconvex.ga:GA"),
    "pymoo:de": Method("soo.nonconvex.de:DE"),
    "pymoo:pso": Method("soo.nonconvex.pso:PSO"),
    "pymoo:es": Method("soo.nonconvex.es:ES"),
    "pymoo:isres": Method("soo.nonconvex.isres:ISRES"),
    "pymoo:nsga2": Method("moo.nsga2:NSGA2", "any"),
    "pymoo:nsga3": Method("moo.nsga3:NSGA3", "several"),
    "pymoo:moead": Method("moo.moead:MOEAD", "several", constraints=False),
    "pymoo:rvea": Method("moo.rvea:RVEA", "several", paced=True),
    "pymoo:spea2": Method("moo.spea2:SPEA2", "several"),
    "pymoo:smsemoa": Method("moo.sms:SMSEMOA", "several"),
    "scipy:differential_evolution": Method("differential_evolution"),
    "scipy:dual_annealing": Method("dual_annealing", constraints=False, population=False),
    "scipy:direct": Method("direct", constraints=False, population=False),
    "scipy:nelder_mead": Method("Nelder-Mead", constraints=False, population=False),
    "scipy:powell": Method("Powell", constraints=False, population=False),
    "scipy:l_bfgs_b": Method("L-BFGS-B", constraints=False, population=False),
    "scipy:slsqp": Method("SLSQP", population=False),
    "scipy:cobyla": Method("COBYLA", population=False),
    "cma:cma_es": Method("CMAEvolutionStrategy"),
    "optuna:tpe": Method("TPESampler", "any", population=False),
    "optuna:gp": Method("GPSampler", "any", population=False),
    "optuna:nsga2": Method("NSGAIISampler", "any", population=False),
    "optuna:qmc": Method("QMCSampler", "any", population=False),
    "optuna:random": Method("RandomSampler", "any", population=False),
}


def module_of(library: str) -> str:
    return "cocoex" if library == "coco" else library


def keys(library: str) -> list[str]:
    """The algorithms among which one of this library is looked for. D2MTOLab must be installed to be asked."""
    return (
        [f"{library}:{name}" for name in ddmtolab_catalogue.modules()]
        if library == "ddmtolab"
        else [*ALGORITHMS]
    )


def method_of(key: str) -> Method:
    library, _, name = key.partition(":")
    if library != "ddmtolab":
        return ALGORITHMS[key]
    declared = ddmtolab_catalogue.declared(name)
    return Method(
        name,
        objectives="one" if declared["n_objs"] == "1" else "several",
        constraints=declared["n_cons"] != "0",
        population=ddmtolab_catalogue.has_population(name),
        paced=True,
        multitask=declared["n_tasks"].startswith("[2"),
        equal_dimensions=declared["dims"] == "equal",
        pools=name in ddmtolab_catalogue.POOLING,
    )


def normal(name: str, among: list[str]) -> str:
    """A catalogue's key, from a name as people write it: "pymoo:NSGA-II" is "pymoo:nsga2"."""

    def bare(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower().replace("iii", "3").replace("ii", "2")))

    known = {bare(key): key for key in among} | {"cma": "cma:cma_es"}
    return known.get(bare(name), name)


def function_of(key: str) -> str:
    library, _, name = key.partition(":")
    return f"{_ADAPTERS}.{library}_algorithms:{name}"


def factory_of(name: str) -> str:
    """The "module:function" that makes a library's problems. A user's own factory is named so already."""
    return FACTORIES.get(name, name)
