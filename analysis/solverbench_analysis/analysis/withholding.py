"""Claims that the tests would make, but that rest on something which nobody has settled."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from solverbench_analysis.analysis.parts import Comparison
from solverbench_analysis.analysis.unsound import never_a_result, never_sound
from solverbench_analysis.metrics.formulas import Batch
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.scoring.contradictions import Review
from solverbench_analysis.scoring.tasks import is_multitask
from solverbench_analysis.study.provenance import ReadsRecord
from solverbench_analysis.study.study import Study

CONTRADICTED = "some answers contradict each other"


@dataclass(frozen=True)
class Doubt:
    algorithms: Collection[
        str
    ]  # it holds for each pair that has all of these, so for every pair if it is empty
    reason: str  # follows "the test finds A better than B, but"

    def concerns(self, a: str, b: str) -> bool:
        return {a, b}.issuperset(self.algorithms)


def doubts(study: Study, metric: Metric, review: Review) -> Iterator[Doubt]:
    yield from (Doubt(algorithms, CONTRADICTED) for algorithms in review.disputes)
    for algorithm in never_sound(study, metric):
        name = study.style.names.get(algorithm, algorithm)
        yield Doubt([algorithm], f"{name} has no sound run to show that its set-up works")
    for algorithm in never_a_result(study, metric):
        name = study.style.names.get(algorithm, algorithm)
        yield Doubt(
            [algorithm], f"{name} has no valid run within the memory limit to show that its set-up works"
        )
    undeclared = Batch(review.runs, study.protocol, metric).undeclared()
    for algorithm in review.runs["algorithm"][undeclared].unique():
        yield Doubt([algorithm], "nothing declares whether a stopped run's value counts")
    if mixes_scales(study, metric):
        yield Doubt([], "the scales of the tasks could decide that")
    yield from _by_reads(study)


def _by_reads(study: Study) -> Iterator[Doubt]:
    if study.record is None:
        return
    for name in study.runs["algorithm"].unique():
        if algorithm := study.record.algorithm_of(name):
            yield from _of_program([name], algorithm.reads)
    yield from _of_program([], study.record.validator_reads)


def _of_program(algorithms: list[str], reads: ReadsRecord | None) -> Iterator[Doubt]:
    """Runs that pass state to each other are not independent, and those that found other files are not alike."""
    if reads and reads.leaks:
        yield Doubt(algorithms, f"{reads.leaks[0]} carries state between runs")
    if reads and reads.unsteady:
        way_out = "run it again, or name that in ignore"
        yield Doubt(algorithms, f"the runs did not all find {reads.unsteady[0]} alike ({way_out})")


def mixes_scales(study: Study, metric: Metric) -> bool:
    protocol = study.protocol
    return metric.mixes_scales(protocol) and not protocol.common_scale and is_multitask(study, metric)


def withhold(tests: Sequence[Comparison], found: Sequence[Doubt]) -> tuple[Comparison, ...]:
    return tuple(_withheld(test, found) for test in tests)


def _withheld(test: Comparison, found: Sequence[Doubt]) -> Comparison:
    reason = next((doubt.reason for doubt in found if doubt.concerns(test.pair.a, test.pair.b)), "")
    if reason and test.outcome == "equivalent":
        return replace(test, outcome="inconclusive")
    if reason and test.outcome in ("better", "worse", "below_relevant"):
        return replace(test, outcome="unsettled", reason=reason)
    return test
