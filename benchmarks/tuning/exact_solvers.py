"""SAT and MIP solvers, tuned for run time. Time is a count of their work, which no load can disturb."""

import math
import re
import subprocess

import instances
from target import Params, Target, choice, number, switch


def count(pattern: str, output: str) -> float:
    found = re.search(pattern, output)
    return float(found[1]) if found else math.inf


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL).stdout


class Minisat(Target):
    """Thousands of propagations."""

    cutoff = 300.0
    test_instances = 300
    table = {
        "luby": switch(),
        "rnd-init": switch("off"),
        "rnd-freq": number(0.0001, 0.0001, 0.5, log=True),
        "rinc": number(1.1, 2.0, 4.0),
        "rfirst": number(1, 100, 1000, log=True),
        "var-decay": number(0.3, 0.95, 0.9999),
        "cla-decay": number(0.3, 0.999, 0.9999),
        "phase-saving": choice("2", "1", "0"),
        "ccmin-mode": choice("2", "1", "0"),
        "pre": switch(),
        "elim": switch(when='pre == "on"'),
        "asymm": switch("off", when='pre == "on"'),
        "grow": number(0, 0, 8, when='elim == "on"'),
        "cl-lim": number(2, 20, 40, when='elim == "on"'),
    }

    def measure(self, params: Params, instance: int, seed: int) -> float:
        flags = {"on": "-{0}", "off": "-no-{0}"}
        words = [flags.get(value, "-{0}={1}").format(name, value) for name, value in params.items()]
        path = self.file(f"{instance}.cnf", lambda: instances.formula(instance))
        # A second is far beyond the cutoff, so the limit only saves waiting.
        output = output_of("minisat", *words, f"-rnd-seed={seed + 1}", "-cpu-lim=1", path)
        return 1 + count(r"propagations\s*: (\d+)", output) / 1000 if "SATISFIABLE" in output else math.inf


class Cadical(Target):
    """Thousands of propagations. The intervals' ranges reach down to what these small formulas need."""

    cutoff = 300.0
    test_instances = 200
    table = {
        "bump": switch(),
        "bumpreason": switch(when='bump == "on"'),
        "bumpreasondepth": number(1, 1, 3, when='bumpreason == "on"'),
        "chrono": choice("1", "0", "2"),
        "chronoalways": switch("off", when='chrono != "0"'),
        "eagersubsume": switch(),
        "elim": switch(),
        "elimint": number(20, 2000, 10_000, log=True, when='elim == "on"'),
        "emagluefast": number(2, 33, 1000, log=True),
        "emaglueslow": number(100, 100_000, 1_000_000, log=True),
        "forcephase": switch("off"),
        "lucky": switch(),
        "minimize": switch(),
        "phase": switch(),
        "probe": switch(),
        "probeint": number(50, 5000, 20_000, log=True, when='probe == "on"'),
        "reduce": switch(),
        "reduceint": number(10, 300, 3000, log=True, when='reduce == "on"'),
        "reducetarget": number(10, 75, 100, when='reduce == "on"'),
        "rephase": switch(),
        "rephaseint": number(10, 1000, 10_000, log=True, when='rephase == "on"'),
        "restart": switch(),
        "restartint": number(1, 2, 1000, log=True, when='restart == "on"'),
        "restartmargin": number(0, 10, 100, when='restart == "on"'),
        "score": switch(),
        "scorefactor": number(500, 950, 1000, when='score == "on"'),
        "shrink": choice("3", "2", "1", "0"),
        "stabilize": switch(),
        "stabilizeint": number(10, 1000, 10_000, log=True, when='stabilize == "on"'),
        "stabilizeonly": switch("off", when='stabilize == "on"'),
        "target": choice("1", "0", "2"),
        "walk": switch(),
    }

    def measure(self, params: Params, instance: int, seed: int) -> float:
        words = [f"--{name}={({'on': 1, 'off': 0}).get(value, value)}" for name, value in params.items()]
        path = self.file(f"{instance}.cnf", lambda: instances.formula(instance))
        output = output_of("cadical", "-n", "-c", "12000", "--profile=0", f"--seed={seed}", *words, path)
        if "SATISFIABLE" not in output:
            return math.inf
        return 1 + (count(r"c propagations: +(\d+)", output) / 1000 if "c propagations:" in output else 0)


class Cbc(Target):
    """Simplex iterations, those of strong branching included, plus nodes and rounds of cuts."""

    cutoff = 5000.0
    test_instances = 120
    _CUTS = ("ifmove", "off", "root", "on")
    table = {
        "preprocess": choice("sos", "off", "on", "equal"),
        "presolve": switch(),
        "scaling": choice("automatic", "off", "equilibrium", "geometric"),
        "cuts": switch(),
        "gomory": choice(*_CUTS, when='cuts == "on"'),
        "knapsack": choice(*_CUTS, when='cuts == "on"'),
        "probing": choice(*_CUTS, when='cuts == "on"'),
        "mixed": choice(*_CUTS, when='cuts == "on"'),
        "clique": choice(*_CUTS, when='cuts == "on"'),
        "twoMir": choice("root", "off", "ifmove", when='cuts == "on"'),
        "passCuts": number(1, 20, 20, log=True, when='cuts == "on"'),
        "passTreeCuts": number(1, 1, 5, when='cuts == "on"'),
        "strongBranching": number(0, 5, 20),
        "trustPseudoCosts": number(0, 10, 20),
        "nodeStrategy": choice("fewest", "hybrid", "depth", "upfewest", "downdepth"),
        "feasibilityPump": switch(),
        "passFeasibilityPump": number(1, 30, 50, log=True, when='feasibilityPump == "on"'),
        "roundingHeuristic": switch(),
        "greedyHeuristic": switch(),
        "DivingCoefficient": switch(),
    }

    def measure(self, params: Params, instance: int, seed: int) -> float:
        words = [word for name, value in params.items() for word in (f"-{name}", str(value))]
        path = self.file(f"{instance}.lp", lambda: instances.integer_program(instance))
        seeds = ["-randomSeed", str(seed + 1), "-randomCbcSeed", str(seed + 1)]
        output = output_of("cbc", path, *seeds, "-maxNodes", "2000", *words, "-solve")
        if "Optimal solution found" not in output:
            return math.inf
        strong = re.findall(r"Strong branching done \d+ times \((\d+) iterations", output)
        rounds = re.findall(r"Cut generator .* was tried (\d+) times", output)
        work = count(r"Total iterations: +(\d+)", output) + count(r"Enumerated nodes: +(\d+)", output)
        return 10 + work + sum(map(int, strong + rounds))


class Highs(Target):
    """Simplex iterations plus nodes."""

    cutoff = 3000.0
    test_instances = 100
    table = {
        "presolve": switch(),
        "mip_allow_restart": switch(when='presolve == "on"'),
        "mip_detect_symmetry": switch(),
        "mip_lp_age_limit": number(1, 10, 100, log=True),
        "mip_pool_age_limit": number(1, 30, 300, log=True),
        "mip_pool_soft_limit": number(1, 10_000, 10_000, log=True),
        "mip_pscost_minreliable": number(0, 8, 16),
        "mip_heuristic_effort": number(0.001, 0.05, 1.0, log=True),
        "mip_heuristic_run_feasibility_jump": switch(),
        "mip_heuristic_run_rins": switch(),
        "mip_heuristic_run_rens": switch(),
        "mip_heuristic_run_root_reduced_cost": switch(),
        "mip_heuristic_run_zi_round": switch("off"),
        "mip_heuristic_run_shifting": switch("off"),
        "mip_allow_cut_separation_at_nodes": switch(),
    }

    def measure(self, params: Params, instance: int, seed: int) -> float:
        import highspy

        solver = highspy.Highs()
        fixed = {"output_flag": False, "threads": 1, "random_seed": seed, "mip_max_nodes": 3000}
        for name, value in (fixed | dict(params)).items():
            value = value if name == "presolve" else {"on": True, "off": False}.get(value, value)
            assert solver.setOptionValue(name, value) == highspy.HighsStatus.kOk, name
        solver.readModel(self.file(f"{instance}.lp", lambda: instances.integer_program(instance)))
        solver.run()
        if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return math.inf
        return 10.0 + solver.getInfo().simplex_iteration_count + solver.getInfo().mip_node_count


class Clasp(Target):
    """Decisions plus conflicts. The defaults are a plain CDCL set-up, and not clasp's own preset for CNF."""

    cutoff = 15_000.0
    test_instances = 300
    table = {
        "heuristic": choice("Vsids", "Berkmin", "Vmtf"),
        "decay": number(70, 95, 99, when='heuristic == "Vsids"'),
        "moved": number(2, 8, 64, log=True, when='heuristic == "Vmtf"'),
        "init-moms": switch(),
        "score-res": choice("auto", "min", "set", "multiset"),
        "score-other": choice("auto", "no", "all"),
        "sign-def": choice("asp", "pos", "rnd"),
        "save-progress": number(0, 0, 50),
        "rand-freq": number(0.0001, 0.0001, 0.3, log=True),
        "strengthen": choice("recursive", "local", "no"),
        "otfs": choice("0", "1", "2"),
        "reverse-arcs": choice("0", "1", "2", "3"),
        "restarts": choice("x", "L", "no"),
        "first": number(1, 100, 1000, log=True, when='restarts != "no"'),
        "growth": number(1.05, 1.5, 3.0, when='restarts == "x"'),
        "deleted": number(10, 75, 100),
        "kept_by": choice("activity", "lbd", "mixed"),
        "del-glue": number(0, 0, 8),
        "sat-prepro": choice("2", "no", "1", "3"),
    }

    def measure(self, params: Params, instance: int, seed: int) -> float:
        options = dict(params)
        for option, parts in (("heuristic", ("decay", "moved")), ("restarts", ("first", "growth"))):
            options[option] += "".join(f",{options.pop(part)}" for part in parts if part in options)
        options["deletion"] = f"basic,{options.pop('deleted')},{options.pop('kept_by')}"
        flags = {"on": "--{0}", "off": "--no-{0}"}
        words = [flags.get(value, "--{0}={1}").format(name, value) for name, value in options.items()]
        path = self.file(f"{instance}.cnf", lambda: instances.formula(instance))
        output = output_of("clasp", "-q", "--stats", "--solve-limit=15000", f"--seed={seed}", *words, path)
        if "SATISFIABLE" not in output:
            return math.inf
        return 10 + count(r"Choices +: (\d+)", output) + count(r"Conflicts +: (\d+)", output)
