"""Made-up runs on BBOB, few enough to have been written out as COCO's logs and given to cocopp 2.9.1."""

import pandas as pd

from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.study import Study

# Function -> for each instance, the evaluations used and the (evaluation, error) of each improvement.
COURSES = {
    1: [
        (100, [(1, 300), (8, 7), (30, 0.05), (100, 5e-9)]),
        (100, [(1, 50), (20, 0.7), (90, 2e-3)]),
        (420, [(1, 9), (45, 3e-2), (200, 4e-6), (420, 0)]),
        (1000, [(1, 120), (60, 12), (700, 3e-4)]),
        (35, [(1, 800), (35, 0.5)]),
    ],
    8: [
        (1000, [(1, 5000), (70, 30), (400, 0.8)]),
        (250, [(1, 900), (110, 2)]),
        (1000, [(1, 70), (15, 8), (950, 5e-3)]),
        (600, [(1, 2000), (500, 150)]),
        (1000, [(1, 400), (300, 0.3), (800, 0.09)]),
    ],
}
GROUPS = {1: "separable", 8: "moderate"}


def study(courses=COURSES, algorithms=("a",), dimensions=(2,), sign=1, **settings):
    rows, reports, optima, features = [], [], {}, {}
    for function, instances in courses.items():
        for size in dimensions:
            for number, (used, steps) in enumerate(instances, 1):
                name, optimum = f"f{function}-i{number}-d{size}", 397.48 * number - 1000
                optima[name] = sign * optimum
                features[name] = {"function": f"f{function}", "instance": f"i{number}"}
                features[name] |= {"group": GROUPS[function], "dimension": size}
                for algorithm in algorithms:
                    reports += [(len(rows), at, sign * (optimum + error)) for at, error in steps]
                    rows.append((algorithm, name, 1, "ok", reports[-1][2], used, len(rows)))
    columns = ["algorithm", "instance", "seed", "status", "objective", "evaluations", "run"]
    table = pd.DataFrame(reports, columns=["run", "evaluations", "objective"])
    protocol = {
        "metric": "ert",
        "sense": "minimize" if sign > 0 else "maximize",
        "evaluations": 1000,
        "tolerance": 1e-12,
        "seeds": (1,),
        "best_known": optima,
        "targets": {name: optimum + sign * 1e-8 for name, optimum in optima.items()},
        "features": features,
    }
    return Study(
        pd.DataFrame(rows, columns=columns),
        Protocol(**protocol | settings),
        trajectories=lambda ids: table[table["run"].isin(ids)],
    )
