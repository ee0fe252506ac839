"""What the logs of runs with one read set have in common."""

import os
import stat

from solverbench_worker.machine import scratch
from solverbench_worker.machine.private_copy import HERE


def log_key(log: bytes, folder: str) -> bytes:
    """The log, less what is new in each run: its folder's number, and the stamps of the files made for it or by it.

    No entry rests on those stamps. Those of shipped files, and of everything outside the folder, stay.
    """
    inside = os.fsencode(folder + "/")
    made = {inside + os.fsencode(name) for name in (scratch.SOLUTION, scratch.VALIDATED_OUTPUT)}
    seen = set()
    fields = log.split(b"\0")  # the numbers and the path of each access, in turn
    for place in range(1, len(fields), 2):
        if not fields[place].startswith(inside) or b"/.." in fields[place]:
            continue
        path = os.path.normpath(fields[place])
        use, mode, *_ = fields[place - 1].split()
        if path not in seen and not int(mode):
            made.add(path)
        seen.add(path)
        if path in made and stat.S_ISREG(int(mode)):
            fields[place - 1] = b"%b %b" % (use, mode)
    top = os.fsencode(folder.partition(f"/{HERE}")[0] + "/")
    return b"\0".join(fields).replace(top, b"")
