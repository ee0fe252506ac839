"""The [hardware] section, which lets a campaign use several hardware classes."""

from solverbench.campaign.file.spec import HardwareSection
from solverbench.errors import InputError

ANY = "any"


def planned_classes(section: HardwareSection | None, threads: int) -> tuple[str, ...] | None:
    """The classes that the campaign names: none for any, and None where it stays on one."""
    if section is None:
        return None
    names = sorted({name.lower() for name in section.classes})
    if names == [ANY]:
        return ()
    if not names or ANY in names:
        raise InputError(f'hardware.classes: write either "{ANY}" or a list of classes')
    for name in names:
        if not name.endswith(f"-{threads}t"):
            raise InputError(
                f'hardware.classes: "{name}" is not a class with {threads} thread(s) a slot, whose name would end '
                f'in "-{threads}t"; `solverbench workers` shows each worker\'s class'
            )
    return tuple(names)
