"""From an [algorithms.NAME] table to a checked Algorithm."""

import math
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from solverbench.campaign.file import spec
from solverbench.campaign.file.features import feature_names, reaching
from solverbench.campaign.file.quantities import shown
from solverbench.campaign.file.text import at
from solverbench.campaign.plan import Algorithm
from solverbench.campaign.planned_code import Code
from solverbench.campaign.planned_instance import Instance
from solverbench.campaign.problems import libraries
from solverbench.campaign.programs.code import find_code
from solverbench.campaign.programs.sources import find_build
from solverbench.errors import InputError
from solverbench_analysis.spaces.parameters_file import read_parameters
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.wording import suggestion
from solverbench_worker.machine.gpus import GPU, VISIBLE
from solverbench_worker.reading import presets, reader
from solverbench_worker.reading.parsing import compile_pattern
from solverbench_worker.records.job import PLACEHOLDERS
from solverbench_worker.slot.command import placeholders

MAX_GRID = 100_000
IRACE_PLACEHOLDERS = ("config_id", "instance_id", "bound", "extras")
RESERVED = ("instance", "seed", "report", "time_limit", "solution", "params")


def build_algorithm(
    table: spec.AlgorithmSection,
    file: spec.CampaignFile,
    path: Path,
    data: set[str],
    instances: tuple[Instance, ...],
    in_range: tuple[str, int] | None = None,
) -> tuple[Algorithm, dict[str, Path]]:
    """`in_range` is the name of the range of commits that it comes from, and its place there."""
    if table.preset is not None:
        if table.preset not in presets.PRESETS:
            raise InputError(
                f'preset: "{table.preset}" is unknown; {suggestion(table.preset, presets.PRESETS)}'
            )
        if table.command is None and table.python is None and presets.get(table.preset).command:
            table = table.model_copy(update={"command": list(presets.get(table.preset).command)})
    space = _space(table, file, path.parent)
    names = _parameter_names(table, space)
    values = [*table.params.values(), *(value for choices in table.grid.values() for value in choices)]
    for name, value in [*table.params.items(), *table.grid.items()]:
        check_value(name, value)
    if table.library and (table.requires or table.interpreter or table.container):
        raise InputError(
            "library: its algorithms run in solverbench's own Python; for another version, call it from a function"
        )
    if file.problems and table.python and table.requires:
        table = table.model_copy(update={"requires": [*table.requires, "numpy"]})  # for the harness
    with at("library"):
        library = None if table.library is None else libraries.algorithm_code(table, instances)
    texts = _texts([values, space.to_json() if space else None])
    build, archive = find_build(table, path, in_range)
    code, sources = find_code(table, texts, path, data, names, library, build)
    sources |= archive
    if file.problems:
        code = libraries.harnessed(code)
        if clash := {"problem", "tasks"}.intersection(names):
            raise InputError(
                f'a parameter cannot be called "{min(clash)}", which solverbench fills in; rename it'
            )
    if build and "build" in names:
        raise InputError('a parameter cannot be called "build", which stands for the checkout; rename it')
    if clash := file.instances.companions.keys() & set(names):
        raise InputError(
            f'a parameter cannot be called "{min(clash)}", which is in instances.with; rename it'
        )
    features = None
    if code.command:
        with at("command"):
            filled = [
                *PLACEHOLDERS,
                *IRACE_PLACEHOLDERS,
                *names,
                *file.instances.companions,
                *["build"] * bool(build),
            ]
            used = check_placeholders(code, [*filled, *feature_names(instances)])
            features = reaching(used.difference(filled), instances)
            for name in set(names) - used:
                if not name.isidentifier() and any(f"{{{name}}}" in word for word in code.command):
                    raise InputError(
                        f"{{{name}}} cannot be a placeholder, which has only letters, digits and _; "
                        "rename the parameter, or pass it with {params}"
                    )
            _check_use(used, names, file.limits)
            if build and "build" not in used and not any("{build}" in text for text in code.env.values()):
                raise InputError(
                    "it never uses {build}, so every revision would run the same program; "
                    "name what is built as in {build}/solver"
                )
            if any("{params}" in word and word != "{params}" for word in code.command):
                raise InputError("{params} stands for several words, so it must be a word of its own")
    if GPU in table.needs and VISIBLE in (*table.env, *table.inherit_env):
        raise InputError(f"needs: each run is given its own {VISIBLE}; take it out of env and inherit_env")
    _check_switches(table, space)
    for name, pattern in table.parse.items():
        compile_pattern(name, pattern)
    algorithm = Algorithm(
        code=code,
        params=table.params,
        grid=table.grid,
        space=space.to_json() if space else None,
        compare_default=table.compare_default,
        parse=table.parse,
        answers=table.answers or None,
        features=features,
        needs=table.needs or None,
        threads=table.threads[0] if table.threads else None,
        ok_exit_codes=None if table.ok_exit_codes is None else tuple(sorted(table.ok_exit_codes)),
        preset=table.preset,
        reader=reader.version(table.preset) if code.command or table.parse or table.preset else None,
    )
    if algorithm.grid_size > MAX_GRID:
        raise InputError(
            f"grid: {algorithm.grid_size:,} points exceed the limit of {MAX_GRID:,}; tune a space instead"
        )
    return algorithm, sources


def check_placeholders(code: Code, known: Collection[str]) -> set[str]:
    used = placeholders(code.words)
    for name in sorted(used - set(known)):
        raise InputError(
            f"{{{name}}} is not a placeholder; {suggestion(name, known)} (for the text, write {{{{{name}}}}})"
        )
    return used


def _check_use(used: set[str], names: list[str], limits: spec.LimitsSection) -> None:
    # Variants that all run the same command would be told apart by noise alone.
    if "params" not in used and (unused := [name for name in names if name not in used]):
        raise InputError(f'the parameter "{unused[0]}" never reaches it; add {{{unused[0]}}} or {{params}}')
    if (used - set(names)) & {"time_limit", "bound"} and not (limits.time or limits.cpu_time):
        raise InputError("it is given the time limit, but limits.time is not set")
    if "evaluations" in used - set(names) and not limits.evaluations:
        raise InputError("it uses {evaluations}, but limits.evaluations is not set")


def _check_switches(table: spec.AlgorithmSection, space: Space | None) -> None:
    """A preset refuses a value that it cannot pass on. That must not wait until a race tries it."""
    preset = presets.get(table.preset)
    for name, values in [*table.grid.items(), *((name, [value]) for name, value in table.params.items())]:
        for value in values:
            preset.switch(name, value)
    for parameter in space.parameters if space else ():
        for value in (1,) if parameter.numeric else parameter.domain:
            parameter.words(value, preset.switch)


def _space(table: spec.AlgorithmSection, file: spec.CampaignFile, folder: Path) -> Space | None:
    if table.space is None:
        if table.start is not None or table.compare_default:
            key = "start" if table.start is not None else "compare_default"
            raise InputError(f"{key}: this needs a space; with a grid, add the default as another algorithm")
        return None
    if table.grid:
        raise InputError("give either a grid or a space; a categorical parameter of the space does the same")
    if file.race is None:
        raise InputError("space: tuning needs a [race] table with a budget")
    if isinstance(table.space, str):
        with at("space"):
            space = read_parameters(folder / table.space)
    else:
        space = Space.from_table(table.space, "space")
    if table.start is not None:
        space = space.with_starts(
            folder / table.start if isinstance(table.start, str) else table.start, "start"
        )
    if table.compare_default and space.default is None:
        raise InputError("compare_default: the space has no default; give it as the first of `start`")
    return space


def _parameter_names(table: spec.AlgorithmSection, space: Space | None) -> list[str]:
    names = [*table.params, *table.grid, *(space.names if space else ())]
    for name in names:
        if name in RESERVED:
            raise InputError(f'a parameter cannot be called "{name}", which solverbench fills in; rename it')
        if names.count(name) > 1:
            raise InputError(f'the parameter "{name}" is both fixed in params and varied; keep one')
    return names


def check_value(name: str, value: Any) -> None:
    if isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            check_value(name, part)
    elif not isinstance(value, str | int | float) or (isinstance(value, float) and not math.isfinite(value)):
        raise InputError(f'the parameter "{name}": {shown(value)} is not text or a finite number; quote it')


def _texts(value: Any) -> Iterable[str]:
    """Parameters' values and a space's choices, any of which may name a file."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
