"""Kissat, tested on 4.0.2."""

from dataclasses import replace
from pathlib import Path

from solverbench_worker.reading.presets.preset import Launch, fill, whole_seconds
from solverbench_worker.reading.presets.sat import ANSWER, SatPreset
from solverbench_worker.records.job import Job

_BARE = ("sat", "unsat", "plain", "basic", "default", "partial", "relaxed", "strict", "force")


class Kissat(SatPreset):
    command = ("kissat", "--seed={seed}", "{params}", "{instance}")
    option = "--{name}={value}"
    time_option = "--time="
    parse = {"answer": ANSWER, "conflicts": r"^c conflicts: +(\d+)", "decisions": r"^c decisions: +(\d+)"}
    complaints = (r"kissat: error: (?:invalid |multiple |can not (?:use|combine) |three file arguments)",)

    def switch(self, name: str, value: object) -> list[str]:
        if isinstance(value, bool) and (name in _BARE or len(name) == 1):
            return fill("--{name}" if name in _BARE else "-{name}", name, value) if value else []
        return super().switch(name, value)

    def launch(self, job: Job, folder: Path) -> Launch:
        launch, seconds = super().launch(job, folder), whole_seconds(job.limits)
        has_limit = any(word.startswith(self.time_option) for word in job.switches)
        if not self.owns_command(job) or seconds is None or has_limit:
            return launch
        # Not `told`: it prints its statistics on SIGINT too, so there is nothing to wait for.
        return replace(launch, switches=(f"--time={seconds}", *launch.switches))


PRESET = Kissat()
