"""A solver that takes its seat and its GPU as a licence server and a driver would see it: by holding a lock."""

from support.campaigns import Project

# Its locks last exactly as long as its processes do.
SOLVER = """#!/bin/sh
read value < "$1"
seat=none
if [ -n "$SEATS" ]; then
    seat=overdrawn
    for number in $(seq "$SEATS"); do
        exec 8>> "$LOG/seat$number"
        if flock -n 8; then seat=$number; break; fi
    done
fi
if [ -n "$CUDA_VISIBLE_DEVICES" ]; then
    exec 9>> "$LOG/gpu$CUDA_VISIBLE_DEVICES"
    flock -n 9 || seat=overdrawn
fi
echo "$$ $3 $seat [${CUDA_VISIBLE_DEVICES-unset}]" >> "$LOG/calls"
while [ -n "$SEATS" ] && [ -e "$LOG/hold" ]; do sleep 0.1; done
[ -z "$PAUSE" ] || sleep "$PAUSE"
echo $((value + $2 + $3))
"""
PLAIN, NEEDY = "0", "7"


class SeatedProject(Project):
    """Its algorithm b has these needs, and finds a licence server with this many seats."""

    def __init__(self, folder, needs, seats, **sizes):
        super().__init__(folder, **sizes)
        self.write("solver.sh", SOLVER, executable=True)
        self.hold = self.folder / "log" / "hold"
        for algorithm in self.spec["algorithms"].values():
            algorithm["env"]["LOG"] = str(self.folder / "log")
            algorithm["ignore"] = str(self.folder / "log")
        self.spec["algorithms"]["b"]["needs"] = needs
        self.spec["algorithms"]["b"]["env"]["SEATS"] = str(seats)

    def starts(self, offset):
        """The process id, the seat and the GPUs of each."""
        calls = [call.split() for call in self.calls()]
        return [(int(pid), seat, gpus) for pid, own, seat, gpus in calls if own == offset]
