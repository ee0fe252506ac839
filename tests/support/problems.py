"""Runs of the harness in the test's own process, and campaigns on problems."""

import contextlib

import numpy as np
import tomli_w
from click.testing import CliRunner

from solverbench.cli.main import main
from solverbench_analysis.metrics.fronts.history import FrontHistory
from solverbench_worker.problems import factories
from solverbench_worker.problems.harness import HarnessRun, Stop
from solverbench_worker.problems.journal import Journal
from solverbench_worker.records import evaluation_log

FACTORIES = """
import numpy as np

def bowl(n=2, shift=0.0):
    return {"evaluate": lambda x: ((x - shift) ** 2).sum() + 5, "bounds": [(-1, 1)] * n, "optimum": 5}

def line(scale=1.0, known=True, constraints=0):
    def evaluate(x):
        f = np.column_stack([x[:, 0], scale * (1 - x[:, 0] + x[:, 1])])
        return (f, 0.5 - x[:, 0]) if constraints else f
    task = {"evaluate": evaluate, "vectorised": True, "bounds": [(0, 1)] * 2, "objectives": 2}
    return task | {"constraints": constraints, "front": [[0, scale], [1, 0]] if known else None}

def both(scale=1.0):
    return [line(scale) | {"name": "a"}, line(2 * scale) | {"name": "b"}]

def made(**changes):
    return bowl() | {key: eval(text) for key, text in changes.items()}
"""

ALGORITHMS = """
import numpy as np

def search(problem, seed, reach=1.0):
    rng = np.random.default_rng(seed)
    while True:
        points = problem.sample(7, rng)
        points[:, 1] *= reach
        problem.evaluate(points)
        problem.population(points)
"""


def write_campaign(folder, **changes):
    (folder / "tasks.py").write_text(FACTORIES)
    (folder / "methods.py").write_text(ALGORITHMS)
    spec = {
        "problems": {"line": {"python": "tasks:line"}},
        "limits": {"evaluations": 40},
        "algorithms": {"search": {"python": "methods:search"}},
        "analysis": {"metric": "igd_plus"},
    } | changes
    (folder / "campaign.toml").write_text(tomli_w.dumps({k: v for k, v in spec.items() if v is not None}))
    return folder / "campaign.toml"


def invoke(*words, cwd, status=0):
    """The command line in this process, which spares its imports."""
    with contextlib.chdir(cwd):
        done = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


class Harnessed:
    """`with Harnessed(...) as run` ends quietly at Stop, as a cell does."""

    def __init__(self, folder, made, budget, limit=64_000_000, **options):
        self.path = folder / "record"
        self.run = HarnessRun(Journal(self.path, budget, limit), budget, **options)
        self.tasks = self.run.harness(factories.tasks_of(made))
        self.problem = self.tasks[0]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.run.close()
        return contextlib.suppress(Stop).__exit__(*error)

    def rows(self, kind=evaluation_log.TRAIL, task=0):
        for block in evaluation_log.joined(self.path.read_bytes()):
            if (block.kind, block.task) == (kind, task):
                return np.frombuffer(block.data).reshape(-1, block.width)
        return np.empty((0, evaluation_log.COSTS + self.tasks[task].n_objectives))

    def course(self, by_population=False):
        return FrontHistory(self.rows(), self.rows(evaluation_log.POPULATION), by_population)

    @property
    def fault(self):
        blocks = evaluation_log.joined(self.path.read_bytes())
        return next((block.data.decode() for block in blocks if block.kind == evaluation_log.FAULT), None)
