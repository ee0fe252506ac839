"""Which features reach a program, as placeholders or as a function's arguments."""

from collections.abc import Collection, Iterable, Sequence

from solverbench.campaign.planned_instance import Instance
from solverbench.errors import InputError
from solverbench_analysis.wording import comma_list


def feature_names(instances: Iterable[Instance]) -> set[str]:
    return {name for instance in instances for name in instance.all_features if name.isidentifier()}


def reaching(asked: Collection[str], instances: Sequence[Instance]) -> tuple[str, ...] | None:
    """The features among the names that a program asks for. Every instance must have them."""
    names = sorted(feature_names(instances).intersection(asked)) if asked else []
    for name in names:
        if lacking := sorted(one.name for one in instances if name not in one.all_features):
            raise InputError(
                f'it needs the feature "{name}", and instances.features has none for {comma_list(lacking, 5)}'
            )
    return tuple(names) or None
