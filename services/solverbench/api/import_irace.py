"""Writing the campaign that tunes what an irace scenario does."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from solverbench.api.arguments import own_errors
from solverbench.campaign.file.load import load_campaign
from solverbench.campaign.irace.importer import campaign_folder, import_scenario
from solverbench.errors import InputError, argument


@dataclass(frozen=True)
class ImportedCampaign:
    file: Path
    notes: Sequence[str]  # the settings that could not be carried over
    obstacle: str | None  # what must be mended before it can run


@own_errors()
def import_irace(scenario: Path, out: Path | None, force: bool) -> ImportedCampaign:
    """Write the campaign to `out`, by default beside the scenario. Only `force` replaces a file."""
    out = out or campaign_folder(scenario)
    if out.is_dir() or not out.suffix:
        out /= "campaign.toml"
    imported = import_scenario(scenario, out)
    for path in imported.files:
        if path.exists() and not force:
            raise InputError(
                f"{path} exists; choose another {argument('out')}, or replace it with {argument('force')}"
            )
    for path, text in imported.files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    try:
        with own_errors():
            load_campaign(out)
    except InputError as error:
        return ImportedCampaign(out, imported.notes, str(error))
    return ImportedCampaign(out, imported.notes, None)
