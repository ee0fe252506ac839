"""Run table -> scores -> tests and races -> figures -> report.

The names below load on first use, so that reading a campaign file does not import pandas or SciPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from solverbench_analysis.analysis.pipeline import analyze as analyze
    from solverbench_analysis.analysis.pipeline import compare as compare
    from solverbench_analysis.analysis.result import Analysis as Analysis
    from solverbench_analysis.errors import InputError as InputError
    from solverbench_analysis.protocol import Protocol as Protocol
    from solverbench_analysis.report.outputs import write_report as write_report
    from solverbench_analysis.study.study import Study as Study
    from solverbench_analysis.study.study import Style as Style
    from solverbench_analysis.tables.options import TableOptions as TableOptions
    from solverbench_analysis.tables.reading import read_study as read_study

_HOMES = {
    "Analysis": "analysis.result",
    "InputError": "errors",
    "Protocol": "protocol",
    "Study": "study.study",
    "Style": "study.study",
    "analyze": "analysis.pipeline",
    "compare": "analysis.pipeline",
    "read_study": "tables.reading",
    "TableOptions": "tables.options",
    "write_report": "report.outputs",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
