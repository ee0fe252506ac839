"""The pairs so far: their costs, what is newly broken, and whether that is an answer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solverbench.api.revisions.pairs import SideRun
from solverbench.api.revisions.sides import BASE, NEW, SIDES
from solverbench.campaign.plan import Plan
from solverbench.errors import InputError, SolverbenchError
from solverbench.results.problems import fronts
from solverbench.results.revision_comparison import Fault, InstanceChange
from solverbench.results.run_table import measure_columns
from solverbench_analysis.analysis import revisions
from solverbench_analysis.analysis.revisions import Answer, Decision
from solverbench_analysis.metrics import catalogue
from solverbench_analysis.scoring.contradictions import WRONG, review
from solverbench_analysis.scoring.race_costs import RaceRuns
from solverbench_analysis.study.carried import of_campaign
from solverbench_analysis.study.statuses import BROKEN
from solverbench_worker.slot.command import placeholders

MOST_CHANGED = 10
DISPUTED = "its answer or bound contradicts another run's, and no validated solution settles which is wrong"


@dataclass(frozen=True)
class Standing:
    decision: Decision  # of the pairs on which a side has a result
    pairs: int  # all those up to it
    is_final: bool


class Tally:
    def __init__(self, plan: Plan, margin: float) -> None:
        self.plan, self.margin, self.protocol = plan, margin, plan.protocol()
        self._metric = catalogue.resolve(self.protocol)
        self.round = len(plan.indices("test"))
        self._runs = pd.DataFrame()  # a row for the base and then one for the new side, pair by pair

    def add(self, pairs: Sequence[dict[str, SideRun]]) -> None:
        runs = dict(enumerate((pair[side] for pair in pairs for side in SIDES), start=len(self._runs)))
        table = pd.DataFrame([self._row(number, run) for number, run in runs.items()])
        measures = np.array([json.dumps(run.result.measures) for run in runs.values()], dtype=object)
        table = table.assign(**measure_columns(measures))
        table = table.assign(**{name: np.nan for name in self.plan.required if name not in table})
        table = fronts.scored({number: run.execution for number, run in runs.items()}, self.plan, table)

        def trajectories(numbers: Sequence[int]) -> pd.DataFrame:
            points = [(number, *point) for number in numbers for point in runs[number].result.trajectory]
            columns = ["run", "time", "evaluations", "objective"]
            return pd.DataFrame(points, columns=columns, dtype=float).astype({"run": int})

        scored = RaceRuns.of(table, self.protocol, trajectories)
        if len(scored.tasks) > 1:
            raise InputError(
                "analysis.metric", "compare needs one cost for each run, and this scores task by task"
            )
        table["cost"] = scored.cost
        self._runs = pd.concat([self._runs, table], ignore_index=True)

    def runs(self, pairs: int) -> pd.DataFrame:
        return self._runs.iloc[: 2 * pairs]

    def standing(self) -> Standing:
        """At the first pair that gives an answer, or else after them all."""
        pairs = len(self._runs) // 2
        if pairs >= self.round:
            self._require_a_sound_base()
        broken = np.flatnonzero(self._newly_broken(pairs))
        stop = max(int(broken[0]) + 1, self.round) if len(broken) else None
        if pairs >= self.round and (self._first_round_is_faulty or not self._telling(self.round).any()):
            stop = self.round
        horizon = min(pairs, stop or pairs, 2 * self.round if self._repeats_itself() else pairs)
        telling = self._telling(horizon)
        changed = self._changes(horizon)[telling]
        first_round = int(telling[: self.round].sum()) if horizon >= self.round else len(changed) + 1
        decision = revisions.decide(changed, first_round, self.margin, self.protocol.alpha)
        if decision.answer != Answer.UNDECIDED:
            last = int(np.flatnonzero(telling)[decision.pairs - 1])
            return Standing(decision, max(last + 1, self.round), True)
        if horizon == 2 * self.round and self._repeats_itself():
            return Standing(revisions.decide_exactly(changed, self.margin), horizon, True)
        return Standing(decision, horizon, horizon == stop)

    def faults(self, pairs: int) -> list[Fault]:
        """What the new side does and the base does not: one example on each instance."""
        if not pairs:
            return []
        broken = self._side(NEW, pairs)[self._newly_broken(pairs)].drop_duplicates("instance")
        found = [Fault(run.status, run.instance, run.solver_seed, run.detail) for run in broken.itertuples()]
        judged = of_campaign(self.runs(pairs), self.plan.validator is not None, self.protocol.sense)
        answers = review(judged, self.protocol, self._metric)
        wrong = answers.wrong.drop_duplicates(["algorithm", "instance"])
        only_new = wrong[(wrong["algorithm"] == NEW) & ~wrong["instance"].duplicated(keep=False)]
        found += [
            Fault("contradiction", run.instance, run.solver_seed, WRONG) for run in only_new.itertuples()
        ]
        already = answers.disputes.get(frozenset([BASE]), [])
        disputed = {name for sides, names in answers.disputes.items() if NEW in sides for name in names}
        return found + [
            Fault("contradiction", name, None, DISPUTED) for name in sorted(disputed - set(already))
        ]

    def most_changed(self, pairs: int) -> list[InstanceChange]:
        if not pairs:
            return []
        table = self._side(BASE, pairs)[["instance"]].assign(change=self._changes(pairs))
        by_instance = table[self._telling(pairs)].groupby("instance")["change"].agg(["mean", "size"])
        largest = by_instance["mean"].abs().sort_values(ascending=False, kind="stable")
        chosen = by_instance.loc[largest[largest > 0].index[:MOST_CHANGED]]
        return [
            InstanceChange(name, float(np.expm1(mean)), int(size)) for name, mean, size in chosen.itertuples()
        ]

    @cached_property
    def _first_round_is_faulty(self) -> bool:
        return bool(self.faults(self.round))

    def _row(self, number: int, run: SideRun) -> dict[str, object]:
        execution, result, (instance, seed, _) = run.execution, run.result, run.unit
        return {
            "algorithm": run.side,
            "instance": self.plan.instances[instance].name,
            "seed": seed,
            "solver_seed": self.plan.solver_seed(instance, seed),
            "status": result.status,
            "objective": np.nan if result.objective is None else result.objective,
            "wall_time": execution.wall_time,
            "cpu_time": execution.cpu_time,
            "peak_memory": execution.peak_memory,
            "answer": result.answer,
            "detail": result.detail,
            "run": number,
        }

    def _side(self, side: str, pairs: int) -> pd.DataFrame:
        return self._runs.iloc[SIDES.index(side) : 2 * pairs : 2]

    def _changes(self, pairs: int) -> np.ndarray:
        base, new = (self._side(side, pairs)["cost"].to_numpy(dtype=float) for side in SIDES)
        return revisions.changes(base, new, self.protocol.tolerance)

    def _telling(self, pairs: int) -> np.ndarray:
        """Two runs that both fail say nothing, and would pass for a tie."""
        base, new = (self._side(side, pairs) for side in SIDES)
        both_stopped = (base["status"] != "ok").to_numpy() & (new["status"] != "ok").to_numpy()
        both_unscored = base["cost"].isna().to_numpy() & new["cost"].isna().to_numpy()
        return ~(both_unscored | both_stopped & self._metric.penalised & (self._changes(pairs) == 0))

    def _newly_broken(self, pairs: int) -> np.ndarray:
        """By pair: the new side broke on an instance on which the base had not."""
        base, new = (self._side(side, pairs) for side in SIDES)
        base_had = base["status"].isin(BROKEN).groupby(base["instance"]).cummax()
        return new["status"].isin(BROKEN).to_numpy() & ~base_had.to_numpy()

    def _require_a_sound_base(self) -> None:
        first = self._side(BASE, self.round)
        if first["status"].isin(BROKEN).all():
            example = first.iloc[0]
            raise SolverbenchError(
                f"the base failed on every instance, so there is nothing to compare with. On {example['instance']}: "
                f"{example['status']}, {example['detail']}. `solverbench check` shows the command and its output"
            )

    def _repeats_itself(self) -> bool:
        """Whether a program that is given no seed had the same costs in the second round as in the first."""
        command = self.plan.algorithms[NEW].code.command
        if not command or "seed" in placeholders(command) or len(self._runs) < 4 * self.round:
            return False
        rounds = self.runs(2 * self.round).groupby(["algorithm", "instance"])["cost"]
        return bool((rounds.nunique(dropna=False) == 1).all())
