"""PicoSAT, tested on 965."""

from solverbench_worker.errors import SetupError
from solverbench_worker.reading.presets.preset import Log, fill
from solverbench_worker.reading.presets.sat import ANSWER, NOT_WHOLE, SatPreset

_BARE = ("v", "f", "n", "p", "plain", "all", "partial")


class Picosat(SatPreset):
    command = ("picosat", "-v", "-s", "{seed}", "{params}", "{instance}")
    time_option = "-L "
    parse = {"answer": ANSWER, "conflicts": r"^c (\d+) conflicts", "decisions": r"^c (\d+) decisions"}
    complaints = (
        r"\*\*\* picosat: (?:unknown command line option|invalid argument|argument to|multiple \w+ )",
    )
    misread = rf"-[alLPs] {NOT_WHOLE}"

    def switch(self, name: str, value: object) -> list[str]:
        option = "-{name}" if len(name) == 1 else "--{name}"
        if isinstance(value, bool):
            return fill(option, name, value) if value else []
        if name in _BARE:  # it would take the value for the instance
            raise SetupError(f"picosat's {name} takes no value; write true or false")
        return fill(option + " {value}", name, value)

    def complaint(self, log: Log) -> str | None:
        if " -i 0 " in log.command and not log.find("c using 0 as default phase"):
            return "ignores -i 0, although its help lists it; choose 1, 2 or 3"
        return super().complaint(log)


PRESET = Picosat()
