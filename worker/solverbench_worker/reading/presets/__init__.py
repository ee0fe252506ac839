"""What we know about particular solvers. A module here that defines `PRESET` is the preset of its name."""

import importlib
import pkgutil
from collections.abc import Mapping

from solverbench_worker.errors import SetupError
from solverbench_worker.reading.presets.preset import Preset


def _discover() -> dict[str, Preset]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    modules = {name: importlib.import_module(f"{__name__}.{name}") for name in names}
    return {name: module.PRESET for name, module in modules.items() if hasattr(module, "PRESET")}


PRESETS: Mapping[str, Preset] = _discover()
NONE = Preset()


def get(name: str | None) -> Preset:
    """The named preset, or for None one that knows nothing."""
    if name is None:
        return NONE
    if name not in PRESETS:
        raise SetupError(f"{name!r} is not a preset; choose from {', '.join(sorted(PRESETS))}")
    return PRESETS[name]
