"""A layout that detection puts forward."""

from dataclasses import dataclass, replace
from typing import Any

from solverbench_analysis.tables.options import TableOptions


@dataclass(frozen=True)
class Proposal:
    options: TableOptions
    doubts: tuple[str, ...] = ()  # what it leaves unexplained; the user must then state it

    def adding(self, doubt: str = "", /, **entries: tuple[str, ...]) -> "Proposal":
        """With more entries in these fields."""
        longer: dict[str, Any] = {
            name: (*getattr(self.options, name), *more) for name, more in entries.items()
        }
        return Proposal(replace(self.options, **longer), (*self.doubts, doubt) if doubt else self.doubts)

    def setting(self, **fields: Any) -> "Proposal":
        return replace(self, options=replace(self.options, **fields))
