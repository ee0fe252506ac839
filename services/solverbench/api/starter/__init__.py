"""The campaign that `init` writes."""

import random
from pathlib import Path

from solverbench.errors import InputError

INSTANCES = {"tuning": 8, "test": 12}


def write_starter(folder: Path) -> Path:
    """Returns the campaign file."""
    texts = {
        path.stem: path.read_text(encoding="utf-8")
        for path in sorted(Path(__file__).parent.glob("*.template"))
    }
    rng = random.Random(0)
    for phase, count in INSTANCES.items():
        for number in range(1, count + 1):
            weights = (str(rng.randrange(1, 10**6)) for _ in range(40))
            texts[f"instances/{phase}/{phase}-{number}.txt"] = " ".join(weights) + "\n"
    for name in texts:
        if (folder / name).exists():
            raise InputError(
                f"{folder / name} already exists; name an empty folder, as in `solverbench init new`"
            )
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder / "campaign.toml"
