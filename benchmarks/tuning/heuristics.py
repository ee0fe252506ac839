"""Metaheuristics, tuned for the quality that they reach in a count of evaluations, or for the count that they need."""

import contextlib
import math
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import instances
import numpy as np
from target import Params, Target, choice, number, switch

OPERATORS = ("Relocate2", "Swap11", "Swap21", "Swap22", "SwapTails")
MORE_OPERATORS = ("Relocate3", "Swap31", "Swap33")


class Pyvrp(Target):
    """Percent above a longer run of the default, once local search has looked at 3,000 moves a customer."""

    test_instances = 100
    table = {
        "history_length": number(1, 300, 1000, log=True),
        "exhaustive_on_best": switch(),
        "num_neighbours": number(3, 50, 60, log=True),
        "weight_wait_time": number(0.0, 0.2, 1.0),
        "symmetric_proximity": switch(),
        "max_perturbations": number(1, 25, 40, log=True),
        "max_penalty": number(1.0, 100_000.0, 100_000.0, log=True),
        "adapt": switch(),
        "solutions_between_updates": number(1, 500, 500, log=True, when='adapt == "on"'),
        "penalty_increase": number(1.0, 1.5, 4.0, when='adapt == "on"'),
        "penalty_decrease": number(0.1, 0.9, 1.0, when='adapt == "on"'),
        "target_feasible": number(0.1, 0.65, 0.9, when='adapt == "on"'),
        **{name: switch() for name in OPERATORS},
        **{name: switch("off") for name in MORE_OPERATORS},
    }
    INFEASIBLE = 50.0

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._problems: dict[int, tuple[Any, float]] = {}

    def measure(self, params: Params, instance: int, seed: int) -> float:
        import pyvrp

        if instance not in self._problems:
            data = pyvrp.read(
                self.file(f"{instance}.vrp", lambda: instances.routing_problem(instance)), "round"
            )
            longer = self.file(
                f"{instance}.cost", lambda: str(self._solve(data, self.space.default, 0, 30_000))
            )
            self._problems[instance] = data, float(Path(longer).read_text())
        data, reference = self._problems[instance]
        return min(100 * (self._solve(data, params, seed, 3000) / reference - 1), self.INFEASIBLE)

    def _solve(self, data: Any, p: Any, seed: int, moves_each: int) -> float:
        import pyvrp
        from pyvrp import search

        rng = pyvrp.RandomNumberGenerator(seed=seed)
        near = search.NeighbourhoodParams(
            p["weight_wait_time"], p["num_neighbours"], p["symmetric_proximity"] == "on"
        )
        shaking = search.PerturbationManager(search.PerturbationParams(1, p["max_perturbations"]))
        local = search.LocalSearch(data, rng, search.compute_neighbours(data, near), shaking)
        for name in ("Relocate1", *(name for name in OPERATORS + MORE_OPERATORS if p[name] == "on")):
            local.add_operator(getattr(search, name)(data))
        rules = ("solutions_between_updates", "penalty_increase", "penalty_decrease", "target_feasible")
        adapting = {name: p[name] for name in rules} if p["adapt"] == "on" else {rules[0]: 10**9}
        penalty = pyvrp.PenaltyParams(max_penalty=p["max_penalty"], **adapting)
        penalties = pyvrp.PenaltyManager(penalty.midpoint_penalties(data), penalty)
        left = moves_each * data.num_clients

        def counted(*arguments: Any, **options: Any) -> Any:
            nonlocal left
            solution = local(*arguments, **options)
            left -= (
                local.statistics.num_moves + 10 * data.num_clients
            )  # an iteration also copies the solution
            return solution

        start = counted(
            pyvrp.Solution.make_random(data, rng), penalties.max_cost_evaluator(), exhaustive=True
        )
        settings = pyvrp.IteratedLocalSearchParams(
            history_length=p["history_length"], exhaustive_on_best=p["exhaustive_on_best"] == "on"
        )
        with warnings.catch_warnings(action="ignore"):
            result = pyvrp.IteratedLocalSearch(data, penalties, counted, start, settings).run(
                lambda best: left <= 0, collect_stats=False
            )
        return float(result.cost())


class BudgetSpent(Exception):
    pass


class OnBbob(Target):
    """The decimal logarithm of the error on a BBOB function, after 50 evaluations a dimension."""

    test_instances = 144

    def minimise(self, function: Callable[[Any], float], dimension: int, params: Params, seed: int) -> None:
        raise NotImplementedError

    def measure(self, params: Params, instance: int, seed: int) -> float:
        import ioh

        function, variation, dimension = instances.bbob_problem(instance)
        problem, values = ioh.get_problem(function, variation, dimension), []

        def counted(x: Any) -> float:
            if len(values) == 50 * dimension:
                raise BudgetSpent
            values.append(problem(x))
            return values[-1]

        # pycma gives up midway on some learning rates. Such a run keeps what it had found.
        with (
            contextlib.suppress(BudgetSpent, ValueError, RuntimeError, AssertionError),
            warnings.catch_warnings(action="ignore"),
        ):
            while True:  # one that stops early starts again
                self.minimise(counted, dimension, params, seed * 1000 + len(values) + 1)
        return math.log10(np.nanmin(values) - problem.optimum.y + 1e-3)


class Evolution(OnBbob):
    """SciPy's differential evolution."""

    table = {
        "base": choice("best1", "rand1", "best2", "rand2", "currenttobest1", "randtobest1"),
        "crossover": choice("bin", "exp"),
        "popsize": number(2, 15, 30, log=True),
        "mutation": number(0.05, 0.5, 1.2),
        "dither": switch(),
        "dither_width": number(0.01, 0.5, 0.75, when='dither == "on"'),
        "recombination": number(0.0, 0.7, 1.0),
        "init": choice("latinhypercube", "random", "halton"),
        "updating": choice("immediate", "deferred"),
        "atol": number(0.0001, 0.0001, 100.0, log=True),
    }

    def minimise(self, function: Callable[[Any], float], dimension: int, params: Params, seed: int) -> None:
        from scipy.optimize import differential_evolution

        mutation = params["mutation"]
        differential_evolution(
            function,
            [(-5, 5)] * dimension,
            strategy=params["base"] + params["crossover"],
            popsize=max(params["popsize"], math.ceil(6 / dimension)),
            mutation=(mutation, mutation + params["dither_width"]) if params["dither"] == "on" else mutation,
            tol=0,
            polish=False,
            rng=seed % 2**32,
            **{name: params[name] for name in ("recombination", "init", "updating", "atol")},
        )


class Cma(OnBbob):
    """pycma's CMA-ES."""

    test_instances = 96
    table = {
        "sigma": number(0.05, 2.0, 5.0, log=True),
        "popsize": number(4, 8, 40, log=True),
        "parents": number(0.15, 0.5, 0.6),
        "CMA_active": switch(),
        "CMA_elitist": switch("off"),
        "CMA_mirrors": choice("0", "0.16", "0.5"),
        "CMA_cmean": number(0.2, 1.0, 1.5),
        "CSA_dampfac": number(0.2, 1.0, 5.0, log=True),
        "learn": switch(),
        "CMA_rankone": number(0.1, 1.0, 3.0, log=True, when='learn == "on"'),
        "CMA_rankmu": number(0.1, 1.0, 3.0, log=True, when='learn == "on"'),
    }

    def minimise(self, function: Callable[[Any], float], dimension: int, params: Params, seed: int) -> None:
        import cma

        options = {name: value for name, value in params.items() if name.startswith(("CMA_", "CSA_"))}
        options |= {name: params[name] == "on" for name in ("CMA_active", "CMA_elitist")}
        options |= {
            "CMA_mirrors": float(params["CMA_mirrors"]),
            "CMA_on": float(params["learn"] == "on"),
            "CMA_mu": max(1, round(params["parents"] * params["popsize"])),
            "popsize": params["popsize"],
            "seed": seed % (2**32 - 1) + 1,
            "verbose": -9,
        }
        strategy = cma.CMAEvolutionStrategy([0.0] * dimension, params["sigma"], options)
        while True:
            points = strategy.ask()
            strategy.tell(points, [function(point) for point in points])


class Moead(Target):
    """pagmo's MOEA/D: the per cent of a WFG problem's box that is left undominated after 1,500 evaluations."""

    table = {
        "popsize": number(10, 100, 150, log=True),
        "weight_generation": choice("sequence", "random"),
        "decomposition": choice("tchebycheff", "weighted", "bi"),
        "neighbourhood": number(0.05, 0.2, 0.9, log=True),
        "CR": number(0.0, 1.0, 1.0),
        "F": number(0.05, 0.5, 1.0),
        "eta_m": number(1.0, 20.0, 100.0, log=True),
        "preserve_diversity": switch(),
        "realb": number(0.0, 0.9, 1.0, when='preserve_diversity == "on"'),
        "limit": number(1, 2, 20, log=True, when='preserve_diversity == "on"'),
    }

    def measure(self, params: Params, instance: int, seed: int) -> float:
        import pygmo

        function, objectives, positions, distances = instances.wfg_problem(instance)
        problem = pygmo.wfg(function, positions + distances, objectives, positions)
        options, seed = dict(params), seed % 2**32
        size = options.pop("popsize")
        options |= {
            "gen": 1500 // size - 1,
            "neighbours": max(round(options.pop("neighbourhood") * size), 2),
            "weight_generation": params["weight_generation"].replace("sequence", "low discrepancy"),
            "preserve_diversity": params["preserve_diversity"] == "on",
        }
        start = pygmo.population(problem, size, seed=seed)
        found = pygmo.algorithm(pygmo.moead(seed=seed, **options)).evolve(start).get_f()
        corner = 2.0 * np.arange(1, objectives + 1) + 1  # no objective can pass it
        return float(100 * (1 - pygmo.hypervolume(np.minimum(found, corner)).compute(corner) / corner.prod()))


class Swarm(Target):
    """pagmo's particle swarm: the evaluations that it needs to come within 0.1 of a BBOB function's optimum."""

    cutoff = 20_000.0
    test_instances = 200
    table = {
        "popsize": number(5, 30, 200, log=True),
        "omega": number(0.0, 0.7298, 1.0),
        "eta1": number(0.01, 2.05, 4.0),
        "eta2": number(0.01, 2.05, 4.0),
        "max_vel": number(0.01, 0.5, 1.0, log=True),
        "variant": choice("5", "1", "2", "3", "4", "6"),
        "neighb_type": choice("2", "1", "3", "4"),
        "neighb_param": number(2, 4, 5, when='neighb_type == "2"'),
    }
    FUNCTIONS = (1, 2, 6, 7, 8, 9, 14, 17)  # those that it solves in few dimensions

    def measure(self, params: Params, instance: int, seed: int) -> float:
        import ioh
        import pygmo

        dimension = 2 + instance % 3
        problem = ioh.get_problem(self.FUNCTIONS[instance % len(self.FUNCTIONS)], instance + 1, dimension)
        goal, cutoff, count = problem.optimum.y + 0.1, self.cutoff, 0

        class Counted:
            def fitness(self, x: Any) -> list[float]:
                nonlocal count
                count += 1
                if (value := problem(x)) <= goal or count >= cutoff:
                    raise BudgetSpent
                return [value]

            def get_bounds(self) -> tuple[list[float], list[float]]:
                return [-5.0] * dimension, [5.0] * dimension

        options = {name: int(value) if isinstance(value, str) else value for name, value in params.items()}
        size = options.pop("popsize")
        with contextlib.suppress(BudgetSpent):
            while True:  # it starts again after 5,000 evaluations
                its_seed = (seed + count) % 2**32
                swarm = pygmo.pso(gen=5000 // size, seed=its_seed, **options)
                pygmo.algorithm(swarm).evolve(pygmo.population(Counted(), size, seed=its_seed))
        return count
