"""Tunings and their winners' scores, kept in a folder so that a long comparison can be resumed or shared out."""

import json
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from scipy import stats
from target import Params, Target


class Trials:
    def __init__(self, folder: Path | None) -> None:
        self._temporary = tempfile.TemporaryDirectory()
        self.folder = folder or Path(self._temporary.name)
        self.instances = self.folder / "instances"
        self.instances.mkdir(parents=True, exist_ok=True)

    def score(self, name: str, target: Target, tune: Callable[[], Params]) -> float:
        """The winner's mean cost on unseen instances. The file also holds every run, for replay.py."""
        path = self.folder / f"{name}.json"
        if not path.exists():
            target.log = []
            winner = tune()
            runs, target.log = target.log, []
            path.write_text(json.dumps({"winner": winner, "score": target.score(winner), "runs": runs}))
        return float(json.loads(path.read_text())["score"])

    def default_score(self, name: str, target: Target) -> float:
        return self.score(f"{name} default", target, lambda: target.space.default)


def p_value(first: Sequence[float], second: Sequence[float]) -> float:
    """Two-sided, by Mann and Whitney's test. Two tuners share nothing by sharing a seed, so they are not paired."""
    return float(stats.mannwhitneyu(first, second).pvalue)


def pooled(firsts: np.ndarray, seconds: np.ndarray) -> tuple[float, float]:
    """The chance that the first tuner's winner is the better, and van Elteren's two-sided p. A row is a target."""
    m, n = firsts.shape[1], seconds.shape[1]
    chance = 1 - stats.mannwhitneyu(firsts, seconds, axis=1).statistic.mean() / (m * n)
    deviation = np.sqrt((m + n + 1) / (12 * m * n * len(firsts)))  # ties would only make it smaller
    return float(chance), float(2 * stats.norm.sf(abs(chance - 0.5) / deviation))
