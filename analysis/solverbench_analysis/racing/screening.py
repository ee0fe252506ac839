"""What the referee needs of a race or a tuner."""

from typing import Protocol

from solverbench_analysis.racing.settings import Observation, Request, Variant
from solverbench_analysis.study.race_record import Elimination, RaceRecord


class Screening(Protocol):
    """A state machine whose decisions depend on complete blocks only, never on the order of arrival."""

    def wanted(self, slots: int) -> list[Request]:
        """Every run that should be queued or running now. One that is no longer listed can be cancelled."""

    def tell(self, request: Request, observation: Observation) -> None:
        """Take a result, wanted or not."""

    @property
    def finished(self) -> bool: ...

    @property
    def finalists(self) -> list[Variant]:
        """The variants to pass on, best first."""

    @property
    def used(self) -> set[tuple[str, int]]:
        """The variant's name and the block of each run that decisions used."""

    @property
    def eliminations(self) -> list[Elimination]:
        """Who was dropped, when and on what evidence. The list only grows."""

    def progress(self) -> tuple[int, int]:
        """Runs used, and an estimate of the most that will be."""

    def to_record(self) -> RaceRecord: ...
