"""A user's own results -> a Study. `instance_values` and `options` can be imported without pandas."""

from typing import TYPE_CHECKING, Any

from solverbench_analysis.tables.layout import Layout
from solverbench_analysis.tables.options import LayoutNeeded, TableOptions

if TYPE_CHECKING:
    from solverbench_analysis.tables.reading import read_study

__all__ = ["Layout", "LayoutNeeded", "TableOptions", "read_study"]


def __getattr__(name: str) -> Any:
    if name != "read_study":
        raise AttributeError(name)
    from solverbench_analysis.tables.reading import read_study

    return read_study
