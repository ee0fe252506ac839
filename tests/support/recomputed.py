"""Scores worked out from runs.csv by the manual's definitions, in plain Python that shares no code with the product."""

import csv
import io
import math
import statistics

CUTOFF, EVALUATIONS, PAR, SHIFT = 100, 1000, 10, 10
MAXIMISED = ("solved", "wins", "hypervolume", "reward")
TIMES = {"time": "wall_time", "cpu_time": "cpu_time", "reported_time": "reported_time"}
TO_TARGET = {
    "time_to_target": (0, PAR * CUTOFF),
    "evaluations_to_target": (1, PAR * EVALUATIONS),
    "ert_time": (0, CUTOFF),
    "ert": (1, EVALUATIONS),
}
EFFORTS = (*TIMES, "sgm", *TO_TARGET)
PENALISED = (*EFFORTS, "solved", "primal_integral")
POOLED = ("ert", "ert_time")


def shifted_geometric_mean(values):
    return statistics.geometric_mean([value + SHIFT for value in values]) - SHIFT


def known(values):
    return [value for value in values if not math.isnan(value)]


def ranked(keys):
    return [
        sum(other < key for other in keys) + (sum(other == key for other in keys) + 1) / 2 for key in keys
    ]


class Recomputed:
    """`reports` maps a run to its (time, evaluations, objective) improvements. The objective is minimised."""

    def __init__(self, text, reports, best_known, metric, over_seeds):
        self.rows = list(csv.DictReader(io.StringIO(text)))
        self.reports, self.best_known, self.metric, self.over_seeds = reports, best_known, metric, over_seeds
        self.sign = -1 if metric in MAXIMISED else 1
        self.instances = list(best_known)
        self.algorithms = sorted({row["algorithm"] for row in self.rows})
        self.cells = {(i, a): [] for i in self.instances for a in self.algorithms}
        for row in self.rows:
            self.cells[row["instance"], row["algorithm"]].append(row)
        for row in self.rows:
            row["score"], row["failed"] = self._run(row)

    def _value(self, row, column="objective", statuses=("ok", "timeout")):
        return float(row[column]) if row["status"] in statuses and row[column] else math.nan

    def improvements(self, row):
        return self.reports[int(row["run"])] if row["status"] in ("ok", "timeout") else []

    def _run(self, row):
        metric, best, solved = self.metric, self.best_known[row["instance"]], row["status"] == "ok"
        if metric in TIMES:
            return (float(row[TIMES[metric]]) if solved else PAR * CUTOFF), not solved
        if metric in ("sgm", "solved"):
            return {"sgm": float(row["wall_time"]) if solved else CUTOFF, "solved": 100 * solved}[
                metric
            ], not solved
        if metric in TO_TARGET:
            axis, penalty = TO_TARGET[metric]
            hits = [report[axis] for report in self.improvements(row) if report[2] <= best]
            return min(hits, default=penalty), not hits
        if metric == "primal_integral":
            steps = [(0, 1), *((time, (value - best) / value) for time, _, value in self.improvements(row))]
            ends = [*(time for time, _ in steps[1:]), CUTOFF]
            return sum(gap * (end - time) for (time, gap), end in zip(steps, ends, strict=True)), len(
                steps
            ) == 1
        if metric in ("peak_memory", "nodes"):
            score = self._value(row, metric, ("ok",))
        elif metric in ("hypervolume", "igd", "reward"):
            score = self._value(row, metric)
        else:
            score = self._quality(row, best)
        return score, math.isnan(score)

    def _quality(self, row, best):
        value = self._value(row)
        if math.isnan(value):
            return value
        by_algorithm = {
            a: [self._value(run) for run in self.cells[row["instance"], a]] for a in self.algorithms
        }
        every = known(other for values in by_algorithm.values() for other in values)
        rivals = [values for a, values in by_algorithm.items() if a != row["algorithm"]]
        beaten = sum(statistics.mean((v < value) + (v == value) / 2 for v in values) for values in rivals)
        apart = max(every) > min(every)
        return {
            "objective": value,
            "gap": 100 * (value - best) / best,
            "absolute_gap": value - best,
            "virtual_best": 100 * (value - min(every)) / min(every),
            "zemel": (value - best) / (max(every) - best) if max(every) > best else 0,
            "standard_score": (value - statistics.mean(every)) / statistics.stdev(every) if apart else 0,
            "rank": 1 + beaten,
            "wins": 100 - 100 * beaten / len(rivals),
        }[self.metric]

    def runs(self, instance, algorithm):
        return [row["score"] for row in self.cells[instance, algorithm]]

    def successes(self, instance, algorithm):
        """Each run's score, and NaN for a failure."""
        return [math.nan if row["failed"] else row["score"] for row in self.cells[instance, algorithm]]

    def failed(self, instance, algorithm):
        return statistics.mean(row["failed"] for row in self.cells[instance, algorithm])

    def score(self, instance, algorithm, over_seeds=None):
        scores, over_seeds = known(self.runs(instance, algorithm)), over_seeds or self.over_seeds
        if self.metric in POOLED:
            successes = len(known(self.successes(instance, algorithm)))
            return sum(scores) / successes if successes else math.nan
        if not scores:
            return math.nan
        if over_seeds == "best":
            return self.sign * min(self.sign * score for score in scores)
        return statistics.median(scores) if over_seeds == "median" else self.aggregate(scores)

    def scores(self, algorithm, instances=None):
        return [self.score(instance, algorithm) for instance in instances or self.instances]

    def aggregate(self, scores):
        if not (scores := known(scores)):
            return math.nan
        return shifted_geometric_mean(scores) if self.metric == "sgm" else statistics.fmean(scores)

    def standing(self, instance, algorithm):
        """Lower is better: first the failures that the score does not charge for, and then the score."""
        score = self.score(instance, algorithm)
        failed = float(math.isnan(score)) if self.metric in PENALISED else self.failed(instance, algorithm)
        return failed, math.inf if math.isnan(score) else round(self.sign * score, 9)

    def rank(self, instance, algorithm):
        return ranked([self.standing(instance, a) for a in self.algorithms])[self.algorithms.index(algorithm)]

    def average_rank(self, algorithm, instances=None):
        return statistics.mean(self.rank(instance, algorithm) for instance in instances or self.instances)

    def record(self, a, b):
        pairs = [(self.standing(i, a), self.standing(i, b)) for i in self.instances]
        return [sum(x < y for x, y in pairs), sum(x == y for x, y in pairs), sum(x > y for x, y in pairs)]

    def plotted(self, instance, algorithm):
        """A score as figures show it, where NaN is a failure."""
        failed = self.failed(instance, algorithm)
        return (
            math.nan
            if (failed == 1 if self.metric in PENALISED else failed)
            else self.score(instance, algorithm)
        )

    def growth(self, instance, algorithm):
        """The point of a scaling plot."""
        if self.metric not in EFFORTS or self.metric in POOLED:
            unfit = self.metric not in POOLED and self.failed(instance, algorithm)
            return math.nan if unfit else self.score(instance, algorithm)
        if self.failed(instance, algorithm) >= 0.5:
            return math.nan
        return statistics.median(self.runs(instance, algorithm))
