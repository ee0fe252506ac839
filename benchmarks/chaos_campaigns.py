"""The chaos run's campaigns. Their solver is its own witness of seats, GPUs and hardware classes."""

from collections.abc import Iterator
from pathlib import Path

import tomli_w

SEEDS, TUNING_INSTANCES, SEATS = 5, 40, 4
KICKS = {"plain": 12, "greedy": 13}  # `tuned` is given its own by the race
OLD = "old"  # the LOGNAME of the second class's workers

# A lock lasts exactly as long as the solver's processes do, as a seat does on a licence server.
SOLVER = f"""#!/bin/sh
read value < "$1"
echo >> "$LOG/starts"
check_out() {{
    for seat in {" ".join(map(str, range(1, SEATS + 1)))}; do
        eval "exec $1>> \\"\\$LOG/seat$seat\\""
        if flock -n "$1"; then echo "$seat" >> "$LOG/taken"; return; fi
    done
    echo "$$" >> "$LOG/overdrawn"
}}
if [ -n "$GPU" ]; then
    exec 9>> "$LOG/gpu$CUDA_VISIBLE_DEVICES"
    [ -n "$CUDA_VISIBLE_DEVICES" ] && flock -n 9 || echo "$$" >> "$LOG/wrong-gpu"
elif [ -n "$CUDA_VISIBLE_DEVICES" ]; then
    echo "$$" >> "$LOG/wrong-gpu"
fi
if [ -n "$DESCRIPTORS" ]; then
    exec 3>> "$LOG/desk"
    flock 3
    for descriptor in $DESCRIPTORS; do check_out "$descriptor"; done
    exec 3>&-
    sleep "$HOLD"
elif [ -e "$LOG/slow" ]; then
    sleep 0.5
fi
old=0
[ "$LOGNAME" != {OLD} ] || old=1
echo "{{\\"objective\\": $((value + $3 + (value * 7 + $2 * 13 + $3 * value * 11) % 101)), \\"old\\": $old}}"
"""


def objective(instance: int, seed: int, kick: int) -> int:
    """What the solver prints."""
    return instance + kick + (instance * 7 + seed * 13 + kick * instance * 11) % 101


def instances_for(cells: int, algorithms: int) -> int:
    return max(6, cells // (algorithms * SEEDS))


def plain(folder: Path, log: Path, instances: int, budget: int) -> Path:
    """A race and a grid of two algorithms, which need nothing."""
    algorithms = {"tuned": _algorithm(log, None), "plain": _algorithm(log, KICKS["plain"])}
    return _write(folder, "chaos", instances, algorithms, budget)


def licensed(folder: Path, log: Path, instances: int, budget: int, hold: float) -> Path:
    """The raced algorithm needs a seat, and a third one two seats and a GPU. Each holds them for `hold` seconds."""
    algorithms = {
        "tuned": _algorithm(log, None, hold, licence=1),
        "greedy": _algorithm(log, KICKS["greedy"], hold, licence=2, gpu=1),
        "plain": _algorithm(log, KICKS["plain"]),
    }
    return _write(folder, "licensed", instances, algorithms, budget)


def whole_pool(folder: Path, log: Path) -> Path:
    """It can end only if no seat has leaked."""
    return _write(folder, "whole-pool", 1, {"greedy": _algorithm(log, KICKS["greedy"], licence=SEATS)}, None)


def expected(algorithms: dict[str, int], instances: range) -> Iterator[tuple[str, int, int, int]]:
    """The test grid, given each algorithm's kick."""
    for name, kick in algorithms.items():
        for instance in instances:
            for seed in range(1, SEEDS + 1):
                yield name, instance, seed, objective(instance, seed, kick)


def numbers_of_test(instances: int) -> range:
    return range(TUNING_INSTANCES, TUNING_INSTANCES + instances)


def _algorithm(log: Path, kick: int | None, hold: float = 0, **needs: int) -> dict[str, object]:
    env = {
        "LOG": str(log),
        "HOLD": f"{hold:g}",
        "DESCRIPTORS": " ".join(str(4 + seat) for seat in range(needs.get("licence", 0))),
        "GPU": "yes" * needs.get("gpu", 0),
    }
    kicks = {"grid": {"kick": list(range(1, 9))}} if kick is None else {"params": {"kick": kick}}
    return {
        "command": "./solver.sh {instance} {seed} {kick}",
        "env": env,
        "ignore": str(log),
        "needs": needs,
    } | kicks


def _write(
    folder: Path, name: str, instances: int, algorithms: dict[str, object], budget: int | None
) -> Path:
    phases = {"test": numbers_of_test(instances)} | ({"tuning": range(TUNING_INSTANCES)} if budget else {})
    for phase, numbers in phases.items():
        (folder / phase).mkdir(parents=True)
        for number in numbers:  # with the campaign's name, so that no two campaigns share a run
            (folder / phase / f"{number}.txt").write_text(f"{number}\n{name}\n")
    (folder / "solver.sh").write_text(SOLVER)
    (folder / "solver.sh").chmod(0o755)
    campaign = {
        "name": name,
        "objective": "minimize",
        "seeds": list(range(1, SEEDS + 1)),
        "instances": {phase: f"{phase}/*.txt" for phase in phases},
        "limits": {"time": 600},
        "hardware": {"classes": "any"},
        "algorithms": algorithms,
    }
    raced = {"race": {"budget": budget}, "analysis": {"control": "tuned"}} if budget else {}
    (folder / "campaign.toml").write_text(tomli_w.dumps(campaign | raced))
    return folder / "campaign.toml"
