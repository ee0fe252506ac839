"""A campaign from a file, or from a dictionary with the same keys."""

import numbers
import os
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import tomli_w

from solverbench.api import file_names
from solverbench.api.arguments import PathLike, path_of
from solverbench.api.preflight import checked
from solverbench.campaign.file.load import Campaign, load_campaign
from solverbench.errors import InputError

CampaignSource: TypeAlias = PathLike | Mapping[str, Any]
DICTIONARY = "campaign"  # stands for the file in messages, and puts the campaign in the current folder


def load(source: CampaignSource) -> Campaign:
    """A dictionary is written as TOML and read like a file, so the source that is stored can be run as one."""
    if isinstance(source, Mapping):
        campaign = load_campaign(Path(DICTIONARY), tomli_w.dumps(_as_toml(source, ())))
    else:
        campaign = load_campaign(path_of("campaign", source))
    file_names.require_plain(campaign.plan)
    return checked(campaign)


def _as_toml(value: object, keys: tuple[str, ...]) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, str | bool):
        return value
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    place = ": ".join(filter(None, [DICTIONARY, ".".join(keys)]))
    if isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str):
                raise InputError(place, f"the key {key!r} is not text")
        return {key: _as_toml(part, (*keys, key)) for key, part in value.items()}
    if isinstance(value, Set):
        raise InputError(place, "a set has no order; give a list")
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_as_toml(part, keys) for part in value]
    if value is None:
        raise InputError(place, "None cannot be written in a campaign; leave it out")
    if callable(value):
        raise InputError(place, 'runs take a function from a file; save it and name it, as in "solver:solve"')
    raise InputError(place, f"{value!r:.80} is not text, a number, a list or a dictionary")
