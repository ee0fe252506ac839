"""What `compare` found, as an object, as JSON and as Markdown for a pull request."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import pandas as pd

from solverbench_analysis.analysis.revisions import Answer
from solverbench_analysis.report.formats.markdown import escape
from solverbench_analysis.report.revisions import build_text
from solverbench_analysis.study.provenance import BuildRecord
from solverbench_analysis.wording import count

FORMAT = 1
MOST_FAULTS = 20
FailOn = Literal["worse", "undecided"]


@dataclass(frozen=True)
class Fault:
    kind: str  # crash, no_result, invalid or contradiction
    instance: str
    seed: int | None  # as the solver got it
    detail: str


@dataclass(frozen=True)
class InstanceChange:
    instance: str
    change: float  # relative, and positive for the worse
    pairs: int


@dataclass(frozen=True, repr=False)
class RevisionComparison:
    """A change is relative and positive for the worse: 0.05 is a cost 5% higher in geometric mean."""

    algorithm: str
    metric: str
    base: BuildRecord
    new: BuildRecord
    answer: Answer
    reason: str  # why it stopped
    margin: float
    alpha: float
    instances: int
    change: float = 0.0
    interval: tuple[float, float] = (-1.0, math.inf)  # valid although the stop was chosen by the results
    pairs: int = 0
    faults: list[Fault] = field(default_factory=list)
    most_changed: list[InstanceChange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    runs: pd.DataFrame = field(default_factory=pd.DataFrame, compare=False)

    def fails(self, on: FailOn | None = "worse") -> bool:
        """Whether a gate should fail. A new crash, invalid solution or contradiction always does."""
        failing = {None: (), "worse": (Answer.WORSE,), "undecided": (Answer.WORSE, Answer.UNDECIDED)}
        return bool(self.faults) or self.answer in failing[on]

    @property
    def estimate(self) -> str:
        low, high = self.interval
        bounds = (
            f"{100 * (1 - self.alpha):g}% CI {low:+.1%} to {high:+.1%}" if high < 1e6 else "no interval yet"
        )
        return (
            f"{self.change:+.1%} ({'exactly' if low == high else bounds}) after {count(self.pairs, 'pair')}"
        )

    @property
    def text(self) -> str:
        """The answer, in a few sentences."""
        opening = f"{self.answer.capitalize()}: {self.reason}."
        if not self.pairs:
            return opening
        return (
            f"{opening} On {count(self.instances, 'instance')}, the change in {self.metric} is "
            f"{self.estimate} of runs, as a geometric mean in which positive is worse. "
            f"The margin is {100 * self.margin:g}%."
        )

    def __repr__(self) -> str:
        return f"<RevisionComparison of {self.algorithm!r}: {self.text}>"

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def to_json(self) -> dict[str, Any]:
        """compare.json. An end of the interval that is not bounded is None."""
        return {
            "format": FORMAT,
            **{
                name: getattr(self, name)
                for name in ("answer", "reason", "text", "algorithm", "metric", "change")
            },
            "interval": [end if math.isfinite(end) else None for end in self.interval],
            **{name: getattr(self, name) for name in ("margin", "alpha", "instances", "pairs", "notes")},
            "runs": len(self.runs),
            "base": asdict(self.base),
            "new": asdict(self.new),
            "faults": [asdict(fault) for fault in self.faults],
            "most_changed": [asdict(one) for one in self.most_changed],
        }

    def to_markdown(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield from (f"### {_plain(self.algorithm)}: {self.answer}", "", _plain(self.text), "")
        yield from (
            f"- **Base:** {_plain(build_text(self.base))}",
            f"- **New:** {_plain(build_text(self.new))}",
            "",
        )
        if self.faults:
            yield from ("| New fault | Instance | Seed | Detail |", "|:---|:---|---:|:---|")
            for fault in self.faults[:MOST_FAULTS]:
                seed = "" if fault.seed is None else fault.seed
                yield f"| {_plain(fault.kind)} | {_plain(fault.instance)} | {seed} | {_plain(fault.detail)} |"
            more = len(self.faults) - MOST_FAULTS
            yield f"\nAnd {more:,} more, in compare.json.\n" if more > 0 else ""
        if self.most_changed:
            yield from ("| Changed most (not tested one by one) | Change | Pairs |", "|:---|---:|---:|")
            yield from (
                f"| {_plain(one.instance)} | {one.change:+.1%} | {one.pairs} |" for one in self.most_changed
            )
            yield ""
        for note in self.notes:
            yield from (_plain(note), "")


def _plain(text: str) -> str:
    """In a pull request, an @ would also notify someone."""
    return escape(text).replace("@", "@\N{ZERO WIDTH SPACE}")
