"""A multitask Bayesian optimiser, made of D2MTOLab's parts."""

import numpy as np
import torch
from ddmtolab.Methods.Algo_Methods.algo_utils import de_generation, selection_elit
from ddmtolab.Methods.Algo_Methods.bo_utils import mtgp_build, mtgp_predict
from ddmtolab.Methods.Algo_Methods.uniform_point import uniform_point


def optimise(tasks, seed, first=8, batch=4, optimism=1.0, transfer=True):
    torch.manual_seed(seed)  # NumPy's global generator, which the parts draw from, is seeded already
    for group in [tasks] if transfer else [[task] for task in tasks]:
        dims = [task.dimension for task in group]
        points = [uniform_point(first, size, "Latin")[0] for size in dims]
        values = [evaluate(task, own) for task, own in zip(group, points, strict=True)]
        while any(task.remaining for task in group):
            scaled = [(own - own.mean()) / (own.std() or 1) for own in values]
            model = mtgp_build(points, scaled, dims, torch.double)
            for number, task in enumerate(group):
                new = most_promising(model, number, dims, min(batch, task.remaining), optimism)
                points[number] = np.vstack([points[number], new])
                values[number] = np.vstack([values[number], evaluate(task, new)])


def evaluate(task, unit_points):
    """The parts work in the unit cube."""
    return task.evaluate(task.lower + unit_points * (task.upper - task.lower), nearest=True)[0]


def most_promising(model, number, dims, count, optimism):
    """The points of least lower confidence bound, after a few generations of differential evolution."""
    candidates = np.random.rand(40, dims[number])
    for _ in range(5):
        candidates = np.vstack([candidates, de_generation(candidates, F=0.5, CR=0.9)])
        mean, deviation = mtgp_predict(model, candidates, number, dims, len(dims), data_type=torch.double)
        candidates = candidates[selection_elit(mean - optimism * deviation, 40)]
    return candidates[:count]
