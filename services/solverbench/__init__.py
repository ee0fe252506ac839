"""Run, race and compare optimisation algorithms from one campaign file.

results = solverbench.run("campaign.toml")
results.analysis.verdict.text
solverbench.open().runs()
"""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Each name is imported when it is first used, so that the command line starts at once.
# None may also be the name of a module in this folder: importing that module would replace it.
_HOMES = {
    "run": "api.run",
    "open": "api.store",
    "check": "api.check",
    "submit": "api.submit",
    "report": "api.report",
    "export": "api.export",
    "reproduce": "api.reproduce",
    "compare": "api.revisions.compare",
    "ablate": "api.ablate",
    "Ablation": "api.ablation",
    "RevisionComparison": "results.revision_comparison",
    "BuildError": "errors",
    "Results": "api.results",
    "Store": "api.store",
    "Check": "api.check",
    "Submission": "api.submit",
    "Reproduction": "api.reproduction",
    "SolverbenchError": "errors",
    "InputError": "errors",
    "CampaignDeleted": "errors",
}
__all__ = [name for name in _HOMES if name != "open"]  # `import *` must leave Python's own open alone

if TYPE_CHECKING:
    from solverbench.api.ablate import ablate as ablate
    from solverbench.api.ablation import Ablation as Ablation
    from solverbench.api.check import Check as Check
    from solverbench.api.check import check as check
    from solverbench.api.export import export as export
    from solverbench.api.report import report as report
    from solverbench.api.reproduce import reproduce as reproduce
    from solverbench.api.reproduction import Reproduction as Reproduction
    from solverbench.api.results import Results as Results
    from solverbench.api.revisions.compare import compare as compare
    from solverbench.api.run import run as run
    from solverbench.api.store import Store as Store
    from solverbench.api.store import open as open
    from solverbench.api.submit import Submission as Submission
    from solverbench.api.submit import submit as submit
    from solverbench.errors import BuildError as BuildError
    from solverbench.errors import CampaignDeleted as CampaignDeleted
    from solverbench.errors import InputError as InputError
    from solverbench.errors import SolverbenchError as SolverbenchError
    from solverbench.results.revision_comparison import RevisionComparison as RevisionComparison
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
