"""A race over a fixed set of variants."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from solverbench_analysis.errors import InputError
from solverbench_analysis.racing import capping, record, rules
from solverbench_analysis.racing.block import as_reported, awaits_check, settled
from solverbench_analysis.racing.heat import Heat
from solverbench_analysis.racing.ledger import Ledger
from solverbench_analysis.racing.settings import Observation, RaceSettings, Request, Variant
from solverbench_analysis.study.race_record import Elimination, RaceRecord, RaceStep


class EliminationReason(NamedTuple):
    """Why a candidate is dropped."""

    test: str
    rival: int | None
    evidence: Mapping[str, Any]


class Race:
    """Runs every live variant on one block after another, and drops those that fall behind.

    `protected` names variants or algorithms. Each keeps a place of its own beside the `finalists` others,
    and an algorithm's variants race for that place among themselves. So a strong control cannot knock
    out all its rivals before the best of them is known.
    """

    def __init__(
        self,
        variants: Sequence[Variant],
        n_blocks: int,
        settings: RaceSettings,
        protected: Collection[str] = (),
    ) -> None:
        if not variants or len({variant.name for variant in variants}) < len(variants):
            raise InputError("a race needs at least one variant, and a different name for each")
        if settings.capping and settings.cutoff is None:
            raise InputError("capping needs a cost that is a time, and its cutoff")
        self.settings = settings
        self.candidates = [record.CandidateHistory(variant) for variant in variants]
        self.eliminations: list[Elimination] = []
        self.steps: list[RaceStep] = []
        self.used: set[tuple[str, int]] = set()
        self.cpu_used = 0.0
        self.reason: str | None = None
        self._variants = list(variants)
        self._n_blocks = n_blocks
        self._ledger = Ledger()
        self._heats = _heats(variants, protected, settings)
        self._live = list(range(len(variants)))  # best first
        self._costs = np.empty((0, len(variants)))
        self._cpu = np.zeros(len(variants))
        self._reported: list[list[str]] = [[] for _ in variants]
        self._awaited: set[tuple[str, int]] = set()
        self._advance()

    @property
    def finished(self) -> bool:
        return self.reason is not None

    @property
    def survivors(self) -> list[Variant]:
        return [self._variants[j] for j in self._live]

    @property
    def finalists(self) -> list[Variant]:
        leaders = {j for heat in self._heats for j in heat.leaders}
        return [self._variants[j] for j in self._live if j in leaders]

    def tell(self, request: Request, observation: Observation) -> None:
        self._ledger.tell(request, observation)
        key = request.variant.name, request.block
        if key in self._awaited:
            self._awaited.remove(key)
            # A capped answer may fall short of the cap that is needed by now.
            if not self._awaited or observation.capped:
                self._advance()

    def wanted(self, slots: int) -> list[Request]:
        if self.settings.look_ahead and not self.finished and len(self._ledger) < slots:
            self._look_ahead(slots)
        return self._ledger.requests()

    def progress(self) -> tuple[int, int]:
        used = len(self.used)
        if self.finished:
            return used, used
        most = used + len(self._live) * (self._n_blocks - len(self.steps))
        if self.settings.cpu_budget is not None and self.cpu_used > 0:
            most = min(most, math.ceil(used * self.settings.cpu_budget / self.cpu_used))
        return used, min(most, self.settings.budget or most)

    def to_record(self) -> RaceRecord:
        return record.summary(
            self.settings,
            reason=self.reason,
            survivors=self.survivors,
            finalists=self.finalists,
            eliminations=self.eliminations,
            candidates=self.candidates,
            steps=self.steps,
            runs_used=len(self.used),
            cpu_used=self.cpu_used,
        )

    def _advance(self) -> None:
        while (reason := self._reason_to_end()) is None:
            if not self._take_block():
                return
        self.reason = reason
        self._ledger.withdraw({variant.name for variant in self.survivors})

    def _reason_to_end(self) -> str | None:
        settings, done = self.settings, len(self.steps)
        if all(heat.decided for heat in self._heats):
            return "decided"
        if done == self._n_blocks:
            return "blocks"
        if settings.budget is not None and len(self.used) + len(self._live) > settings.budget:
            return "budget"
        if settings.cpu_budget is not None:
            expected = self._cpu[self._live].sum() / max(done, 1)
            if self.cpu_used + expected > settings.cpu_budget:
                return "cpu_budget"
        return None

    def _take_block(self) -> bool:
        """Decide the current block if all its runs are in. Otherwise ask for those that are missing."""
        block = len(self.steps)
        outcomes: dict[int, Observation] = {}
        self._awaited = set()

        def gather(caps: Mapping[int, float | None]) -> bool:
            for j, cap in caps.items():
                outcome = self._ledger.need(self._variants[j], block, cap)
                if outcome is None:
                    self._awaited.add((self._variants[j].name, block))
                else:
                    outcomes[j] = outcome
            return not self._awaited

        # With capping the leaders go first, since their times set everyone else's cap.
        first = [j for heat in self._heats for j in heat.leaders] if self.settings.capping else self._live
        if not gather(dict.fromkeys(first)):
            return False
        behind: dict[int, EliminationReason] = {}
        if self.settings.capping:
            limits = [limit for heat in self._heats for limit in self._limits(heat, block, outcomes)]
            if not gather({j: cap for j, cap, _, _ in limits}):
                return False
            behind = {
                j: reason
                for j, cap, left, reason in limits
                if self._charge(outcomes[j], block) > left or (outcomes[j].capped and cap == left)
            }
        self._decide(block, settled(outcomes), behind)
        return True

    def _limits(
        self, heat: Heat, block: int, outcomes: Mapping[int, Observation]
    ) -> Iterator[tuple[int, float | None, float, EliminationReason]]:
        """For each follower: its cap, and the cost on this block past which it cannot catch the leaders."""
        if heat.decided:
            return
        totals, followers = self._costs.sum(axis=0), heat.live[heat.places :]
        pace, pacer = max((float(totals[j]) + self._charge(outcomes[j], block), j) for j in heat.leaders)
        cost, cutoff = self._charge(outcomes[pacer], block), self.settings.cutoff_on(block)
        mean = pace / (len(self.steps) + 1)
        most = capping.run_cap(cost, mean, cutoff)
        differences = self._costs[:, followers] - self._costs[:, [pacer]]
        margin = capping.margin(differences, mean, self._n_blocks, self.settings)
        reason = EliminationReason("capping", pacer, {"margin": margin, "pace": pace})
        unchecked = any(awaits_check(outcomes[j]) for j in heat.leaders)
        for j in followers:
            if unchecked:
                yield j, None, math.inf, reason
            else:
                left = max(pace + margin - totals[j], cost)
                yield j, capping.below_cutoff(min(most, left), cutoff), left, reason

    def _charge(self, outcome: Observation, block: int) -> float:
        """The cost that the tests see. A failed run ranks last, and a capped one is a timeout at its cap."""
        if math.isfinite(outcome.cost):
            return rules.rounded(outcome.cost * (self.settings.par if outcome.capped else 1))
        return (
            self.settings.par * (self.settings.cutoff_on(block) or 0.0) if self.settings.capping else math.inf
        )

    def _decide(
        self, block: int, outcomes: dict[int, Observation], gone: dict[int, EliminationReason]
    ) -> None:
        step = len(self.steps) + 1
        row = np.full(len(self._variants), np.inf)
        for j, outcome in sorted(outcomes.items()):
            row[j] = self._charge(outcome, block)
            cost = outcome.cost if outcome.capped else float(row[j])
            self.candidates[j].add(step, block, cost, outcome.cpu_time, outcome.capped, outcome.broken)
            self.used.add((self._variants[j].name, block))
            self._reported[j].append(as_reported(outcome))
            self._cpu[j] += outcome.cpu_time
            self.cpu_used += outcome.cpu_time
        self._costs = np.vstack([self._costs, row])

        tests = []
        for heat in self._heats:
            heat.remove(set(gone))
            rejected = [j for j in heat.live if outcomes[j].cost == math.inf]
            if len(rejected) < len(heat.live):  # if it would leave nobody, they all just failed
                gone |= dict.fromkeys(rejected, EliminationReason("rejected", None, {}))
                heat.remove(set(rejected))
            if decision := heat.judge(self._costs):
                dropped = decision.dropped
                if decision.test == "dominance" and self._only_tied(*heat.live):
                    dropped = {}
                heat.remove(set(dropped))
                rival = heat.leaders[-1]
                gone |= {j: EliminationReason(decision.test, rival, proof) for j, proof in dropped.items()}
                tests.append(decision)
        self._record(step, block, gone, tests[0] if tests else None)

    def _only_tied(self, a: int, b: int) -> bool:
        """F-Race drops one of two duplicates. Two whose results differ, but count as equal, are no duplicates."""
        return bool((self._costs[:, a] == self._costs[:, b]).all()) and self._reported[a] != self._reported[b]

    def _record(
        self, step: int, block: int, gone: Mapping[int, EliminationReason], test: rules.Decision | None
    ) -> None:
        names = [variant.name for variant in self._variants]
        if gone:
            for heat in self._heats:  # ranks change when others leave
                heat.live = self._ranked(heat.live)
        ran, self._live = len(self._live), self._standings()
        for place, j in enumerate([*self._live, *self._ranked(gone)], 1):
            self.candidates[j].places.append(place)
        for j, (rule, rival, evidence) in sorted(gone.items()):
            rival_name = None if rival is None else names[rival]
            self.eliminations.append(record.elimination(self.candidates[j], step, rule, rival_name, evidence))
        self._ledger.withdraw({names[j] for j in gone})
        self.steps.append(
            RaceStep(
                step=step,
                block=block,
                ran=ran,
                alive=len(self._live),
                leader=names[self._live[0]],
                test=test.test if test else None,
                p_value=test.p_value if test else None,
                threshold=test.threshold if test else None,
            )
        )

    def _standings(self) -> list[int]:
        """Each heat keeps its own order, which ranks taken over all of them together can contradict."""
        if len(self._heats) == 1:
            return list(self._heats[0].live)
        in_turn = {j: turn for heat in self._heats for turn in [iter(heat.live)] for j in heat.live}
        return [next(in_turn[j]) for j in self._ranked(in_turn)]

    def _ranked(self, members: Collection[int]) -> list[int]:
        columns = sorted(members)
        if len(columns) < 2:
            return columns
        return [columns[i] for i in rules.standings(self._costs[:, columns], self.settings.test)[0]]

    def _look_ahead(self, slots: int) -> None:
        """Fill idle slots with later blocks, nearest and best first, as far as the budget might reach."""
        done, live = len(self.steps), len(self._live)
        end = self._n_blocks
        if self.settings.budget is not None:
            end = min(end, done + math.ceil((self.settings.budget - len(self.used)) / live))
        if self.settings.cpu_budget is not None:
            left = math.ceil((self.progress()[1] - len(self.used)) / live)
            end = min(end, done + (left if done else self.settings.first_test))
        for block in range(done, end):
            for j, cap in self._likely_caps(block):
                if len(self._ledger) >= slots:
                    return
                self._ledger.anticipate(self._variants[j], block, cap)

    def _likely_caps(self, block: int) -> Iterator[tuple[int, float | None]]:
        """The runs of a later block that can start now. A cap that proves too short costs a second run."""
        if not self.settings.capping:
            yield from ((j, None) for j in self._live)
            return
        for heat in self._heats:
            yield from ((j, None) for j in heat.leaders)
            known = [
                outcome for j in heat.leaders if (outcome := self._ledger.outcome(self._variants[j], block))
            ]
            if len(known) == len(heat.leaders):
                mean = float(self._costs[:, heat.leaders].mean(axis=0).max()) if self.steps else 0.0
                slowest = max(self._charge(outcome, block) for outcome in known)
                cap = capping.likely_cap(slowest, mean, self.settings.cutoff_on(block))
                yield from ((j, cap) for j in heat.live)


def _heats(variants: Sequence[Variant], protected: Collection[str], settings: RaceSettings) -> list[Heat]:
    groups: dict[str | None, list[int]] = {None: []}
    for j, variant in enumerate(variants):
        key = next((name for name in (variant.name, variant.algorithm) if name in protected), None)
        groups.setdefault(key, []).append(j)
    return [
        Heat(members, settings.finalists if key is None else 1, settings)
        for key, members in groups.items()
        if members
    ]
