"""What `reproduce` found."""

from dataclasses import dataclass, field
from typing import Any

from solverbench.api import notebook

MOST_LISTED = 20


@dataclass(frozen=True)
class Difference:
    what: str
    recorded: Any
    here: Any


@dataclass(frozen=True)
class OfClass:
    """The runs that one hardware class had made, and that were made again here."""

    runs: int
    same: int
    time_ratio: float | None


@dataclass(frozen=True)
class Reproduction:
    """`runs` of a bundle's `of` test runs were made again, and `same` of them gave the same result."""

    runs: int
    of: int
    same: int
    results: list[Difference]
    by_the_clock: int  # of the runs that differ, those that had a limit on time to decide their result
    time_ratio: float | None  # the median of wall time here over wall time recorded
    programs: list[Difference]  # installed programs, packages, and the other files that runs read
    hardware: list[Difference]
    recorded_verdict: str
    verdict: str | None  # when every run was made again
    verdict_differs: bool = False  # in what it concludes, whatever its figures
    by_class: dict[str, OfClass] = field(default_factory=dict)  # where the recorded runs are of several

    @property
    def differs(self) -> list[str]:
        """Which of "results", "verdict", "programs" and "hardware" do."""
        found = {
            "results": self.results,
            "verdict": self.verdict_differs,
            "programs": self.programs,
            "hardware": self.hardware,
        }
        return [kind for kind, differences in found.items() if differences]

    def text(self, where_all_are: str = "the attributes hold them all") -> str:
        """The findings in words. A long list of differences is cut short."""
        return _worded(self, where_all_are)

    def __str__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return notebook.card(*self.text().splitlines())


def _worded(found: Reproduction, where_all_are: str) -> str:
    lines = [f"Ran {found.runs} of the {found.of} test runs again: {found.same} gave the same result."]
    for title, differences in (
        ("Results", found.results),
        ("Programs", found.programs),
        ("Hardware", found.hardware),
    ):
        lines.append(f"{title}: {len(differences) or 'none'} differ{'s' * (len(differences) <= 1)}")
        lines += [
            f"  {one.what}: was {_shown(one.recorded)}, now {_shown(one.here)}"
            for one in differences[:MOST_LISTED]
        ]
        lines += [f"  ... ({where_all_are})"] * (len(differences) > MOST_LISTED)
    if found.by_the_clock:
        lines.append(
            f"{found.by_the_clock} of the differing runs went to the time limit, where speed decides the result."
        )
    for name, part in found.by_class.items():
        speed = f", in a median {part.time_ratio:.2f} times the wall time" if part.time_ratio else ""
        lines.append(f"Of {part.runs} recorded on {name}, {part.same} gave the same result here{speed}.")
    if found.time_ratio and not found.by_class:
        lines.append(
            f"Wall time here is {found.time_ratio:.2f} times the recorded (median over finished runs)."
        )
    lines.append(f"Recorded verdict: {found.recorded_verdict}")
    if found.verdict:
        lines.append(
            f"Verdict here: {'the same' if found.verdict == found.recorded_verdict else found.verdict}"
        )
    return "\n".join(lines)


def _shown(value: object) -> str:
    return (
        ", ".join(f"{key} {part}" for key, part in value.items()) if isinstance(value, dict) else str(value)
    )
