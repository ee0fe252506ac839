"""Runs every algorithm and makes every problem of D2MTOLab, directly and under the harness, and compares the two.

Budgets are tiny. A run that outlasts its CPU time is compared as far as it got. Exits with 1 if what is
observed is not what `ddmtolab_catalogue.py` lists.
"""

import argparse
import contextlib
import inspect
import io
import itertools
import signal
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from ddmtolab.Methods.mtop import MTOP

from solverbench_worker.problems import ddmtolab_catalogue as listed
from solverbench_worker.problems import factories
from solverbench_worker.problems.adapters import ddmtolab_algorithms, ddmtolab_problems
from solverbench_worker.problems.describe import describe
from solverbench_worker.problems.harness import HarnessRun, Stop
from solverbench_worker.problems.journal import Journal
from solverbench_worker.records import evaluation_log

SEED, DIMENSION, POPULATION, FIRST_SAMPLE = 1, 5, 24, 14


class OutOfTime(BaseException):
    pass


def interrupt(*_):
    raise OutOfTime


def watched_problem(objectives, tasks):
    """An MTOP, and for each task the points at which it is evaluated and the turn of each."""
    made, seen = MTOP(), [[] for _ in range(tasks)]
    turns, turn = [[] for _ in range(tasks)], itertools.count()
    for number, (own, order) in enumerate(zip(seen, turns, strict=True)):

        def evaluate(x, centre=0.3 + 0.2 * number, own=own, order=order):
            own.extend(x.tolist())
            order.extend(itertools.islice(turn, len(x)))
            bowl = ((x[:, 1:] - centre) ** 2).sum(axis=1)
            columns = [x[:, 0] ** 2 + bowl, (x[:, 0] - 1) ** 2 + bowl]
            return np.column_stack(columns[:objectives])

        made.add_task(evaluate, DIMENSION, lower_bound=-1, upper_bound=2)
        own.clear()
        order.clear()
    return made, seen, turns


def attempt(call, seconds):
    """How it ended: None, "slow", or its error."""
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.5)
    try:
        with (
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
            contextlib.suppress(Stop),
        ):
            call()
    except OutOfTime:
        return "slow"
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:110].replace("\n", " ")
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        torch.set_grad_enabled(True)  # which an interrupt may have left off
    return None


def survey_algorithm(name, seconds, path):
    """Gives the outcome, and whether it is what the catalogue lists."""
    kind, declared = ddmtolab_algorithms.kind_of(name), listed.declared(name)
    takes, costly = inspect.signature(kind).parameters, declared["expensive"] == "True"
    params = {key: value for key, value in (("n", POPULATION), ("n_initial", FIRST_SAMPLE)) if key in takes}
    if len(params) == 2:
        params["n"] = FIRST_SAMPLE  # some draw their population from the first sample
    first = FIRST_SAMPLE if "n_initial" in takes else POPULATION
    budget = first + 4 if costly and "n_initial" in takes else 2 * first if costly else 10 * first
    shape = (
        1 if declared["n_objs"] == "1" else 2,
        1 if costly and declared["knowledge_transfer"] == "False" else 2,
    )

    made, direct, turns = watched_problem(*shape)
    with ddmtolab_algorithms.seeded(SEED):
        failure = attempt(lambda: kind(made, max_nfes=budget, save_data=False, **params).optimize(), seconds)
    counts = list(map(len, direct))
    if failure not in (None, "slow"):
        return "fails directly", failure, name in listed.ALGORITHMS_LEFT_OUT
    pools = not failure and min(counts) < budget < max(counts)

    made, ours, _ = watched_problem(*shape)
    limit = budget * len(counts) if name in listed.POOLING else budget
    run = HarnessRun(Journal(path, limit), limit, together=True, pooled=name in listed.POOLING, frames=2)
    tasks = run.harness(factories.tasks_of(made))
    own_failure = attempt(
        lambda: getattr(ddmtolab_algorithms, name)(tasks=tasks, seed=SEED, **params), seconds
    )
    run.close()
    blocks = evaluation_log.joined(path.read_bytes())
    faults = [block.data.decode() for block in blocks if block.kind == evaluation_log.FAULT]
    if faults or own_failure not in (None, "slow"):
        return "fails harnessed", faults[0] if faults else own_failure, False

    held = [np.frombuffer(block.data) for block in blocks if block.kind == evaluation_log.POPULATION]
    populations = len(held) == len(tasks) and all(
        not np.isnan(rows).any() and rows[0] < rows[-evaluation_log.COSTS - shape[0]] for rows in held
    )
    common = [min(len(a), len(b)) for a, b in zip(direct, ours, strict=True)]
    same = all(a[:n] == b[:n] for a, b, n in zip(direct, ours, common, strict=True))
    outside = any(np.min(points) < -1 or np.max(points) > 2 for points in direct if points)
    outcome = "same" if same else "moved within bounds" if outside else "differs"
    # Once a task's budget is used, the library learns from points that the harness does not evaluate.
    before = min((order[budget] for order in turns if len(order) > budget), default=None)
    if outcome == "differs" and before is not None:
        early = [int(np.searchsorted(order, before)) for order in turns]
        if all(a[:n] == b[:n] for a, b, n in zip(direct, ours, early, strict=True)):
            outcome = "same until it overspends"
    if "slow" in (failure, own_failure) and same:
        outcome = "same until out of time" if sum(common) > first * len(common) else "too slow to tell"
    notes = [f"budget {budget}, direct {counts}, harnessed {list(map(len, ours))}"]
    notes += ["pools"] * pools + ["population"] * populations
    as_listed = pools <= (name in listed.POOLING) and populations == listed.has_population(name)
    return (
        outcome,
        ", ".join(notes),
        as_listed and outcome != "differs" and name not in listed.ALGORITHMS_LEFT_OUT,
    )


def survey_problem(suite, name):
    arguments = {"suite": suite, "name": name}
    try:
        described = describe({"factory": "ddmtolab", "arguments": arguments, "probe": True, "fronts": {}})
    except Exception as error:
        return "fails", f"{type(error).__name__}: {error}"[:110], (suite, name) in listed.PROBLEMS_LEFT_OUT
    tasks = factories.tasks_of(factories.make("ddmtolab", arguments))
    factories.seed_globals(0)
    made, same = ddmtolab_problems.maker(suite, name)(), True
    for number, task in enumerate(tasks):
        points = np.random.default_rng(1).uniform(
            task.variables.lower, task.variables.upper, (4, made.dims[number])
        )
        factories.seed_globals(1)
        ours = task.compute(points)[0]
        factories.seed_globals(1)
        same &= np.array_equal(ours, made.evaluate_task(number, points)[0])
    known = [
        key
        for key in ("optimum", "front", "reference_point")
        if all(t.get(key) is not None for t in described["tasks"])
    ]
    notes = ", ".join([f"{len(tasks)} task(s)", *known])
    return "same" if same else "differs", notes, same and (suite, name) not in listed.PROBLEMS_LEFT_OUT


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="algorithms and suites; by default all")
    parser.add_argument("--seconds", type=float, default=20, help="CPU time for one run")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, interrupt)
    tallies, surprises = {"problems": Counter(), "algorithms": Counter()}, []

    def note(kind, name, survey, *arguments):
        start = time.process_time()
        outcome, notes, as_listed = survey(*arguments)
        tallies[kind][outcome] += 1
        surprises.extend([] if as_listed else [name])
        print(f"{name:22} {outcome:23} {time.process_time() - start:5.1f} s  {notes}", flush=True)

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for wanted in options.names or [*listed.SUITES, *listed.modules()]:
            if wanted in listed.SUITES:
                for name in listed.SUITES[wanted].problems:
                    note("problems", f"{wanted} {name}", survey_problem, wanted, name)
            else:
                note("algorithms", wanted, survey_algorithm, wanted, options.seconds, Path(folder, "record"))
    for kind, tally in tallies.items():
        print(f"{kind}: " + ", ".join(f"{count} {outcome}" for outcome, count in tally.most_common()))
    print(f"not as the catalogue lists: {', '.join(surprises) or 'none'}")
    return int(bool(surprises))


if __name__ == "__main__":
    raise SystemExit(main())
