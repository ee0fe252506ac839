"""CryptoMiniSat, tested on 5.11.4."""

from dataclasses import replace
from pathlib import Path

from solverbench_worker.reading.presets.preset import Launch
from solverbench_worker.reading.presets.sat import ANSWER, SatPreset
from solverbench_worker.records.job import Job

# Without --presimp, which simplifies once at the start, the seed matters only after 40,000 conflicts.
_OURS = {"--presimp": "1", "--random": "{seed}", "--threads": "{threads}"}


def _words(options: dict[str, str]) -> tuple[str, ...]:
    return tuple(word for pair in options.items() for word in pair)


class Cryptominisat(SatPreset):
    command = ("cryptominisat5", *_words(_OURS), "{params}", "{instance}")
    flags = ("--{name} 1", "--{name} 0")
    time_option = "--maxtime[ =]"
    ok_exit_codes = (0, 10, 15, 20)  # 15: it stopped at a limit of its own
    parse = {"answer": ANSWER, "conflicts": r"^c conflicts +: (\d+)", "decisions": r"^c decisions +: (\d+)"}
    complaints = (
        r" +what\(\): +(?:unrecognised option|option '|the (?:required )?argument |too many positional)",
        r"ERROR: (?:[Uu]nknown |Some option |Invalid value |You gave |Option )",
    )

    def launch(self, job: Job, folder: Path) -> Launch:
        """It refuses an option that is given twice, so ours gives way to the user's."""
        launch = super().launch(job, folder)
        if not self.owns_command(job):
            return launch
        kept = {option: value for option, value in _OURS.items() if option not in job.switches}
        return replace(launch, template=(launch.template[0], *_words(kept), "{params}", "{instance}"))


PRESET = Cryptominisat()
