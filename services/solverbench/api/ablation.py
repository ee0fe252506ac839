"""What `solverbench.ablate` returns."""

import itertools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from solverbench.api import notebook
from solverbench.api.arguments import PathLike, file_name, own_errors, report_folder
from solverbench.api.results import DRAWING
from solverbench.errors import InputError, argument
from solverbench_analysis.explain.ablation_path import AblationPath
from solverbench_analysis.report import ablation as report
from solverbench_analysis.report.folder import Folder
from solverbench_analysis.wording import suggestion

if TYPE_CHECKING:
    from solverbench_analysis.figures import Plot

SHOWN_COLUMNS = ("algorithm", "change", "effect", "effect_low", "effect_high", "unit", "finding")


@dataclass(frozen=True, repr=False, eq=False)
class Ablation:
    """The paths from the default configurations to the winners.

    Attributes:
        name: That of the campaign that it explains.
        paths: By algorithm. There is none for a winner that is its own default.
        notes: Why an algorithm has no path, and which files have changed since it was tuned.
        id: The ablation's own id in the store. None if nothing was run.
        report: The ablation.html, or without figures the ablation.json, if one was written.
    """

    name: str
    paths: dict[str, AblationPath]
    notes: tuple[str, ...]
    id: int | None = None
    report: Path | None = None

    @property
    def steps(self) -> pd.DataFrame:
        """A row for each configuration on each path, with the columns of ablation.csv."""
        tables = [report.step_table(path) for path in self.paths.values()]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=list(SHOWN_COLUMNS))

    def figure(self, algorithm: str | None = None) -> "Plot":
        """Draw a path, by default the first, as a Matplotlib figure."""
        from solverbench_analysis.figures.ablation import ablation_path

        if not self.paths:
            raise InputError(f"there is no path to draw. {' '.join(self.notes)}")
        if algorithm is not None and algorithm not in self.paths:
            way_out = suggestion(algorithm, self.paths)
            raise InputError(argument("algorithm"), f'there is no path of "{algorithm}"; {way_out}')
        path = self.paths[algorithm or next(iter(self.paths))]
        return ablation_path(report.step_table(path), path.units.axis_label)

    @own_errors()
    def write(self, out: PathLike | bool | None = True, figures: bool = True) -> "Ablation":
        """Write its files, if it has a path.

        Args:
            out: The folder. True stands for NAME-ablation, and None writes nothing.
            figures: False writes only ablation.csv and ablation.json.

        Returns:
            This ablation, with `report` set.
        """
        if not self.paths or (folder := folder_for(out, self.name)) is None:
            return self
        parts = self.name, list(self.paths.values()), self.notes
        files = itertools.chain(report.data_files(*parts), report.drawn_files(*parts) if figures else ())
        target = Folder(folder)
        target.remove(report.DRAWN)
        with DRAWING:
            for name, content in files:
                target.write(name, content)
        return replace(self, report=folder / (report.PAGE if figures else report.DATA))

    def __str__(self) -> str:
        return report.summary(list(self.paths.values()), self.notes)

    def __repr__(self) -> str:
        return f"<Ablation of {self.name!r}: {' '.join(self._sentences())}>"

    def _repr_html_(self) -> str:
        rows = self.steps[list(SHOWN_COLUMNS)].itertuples(index=False)
        return notebook.card(f"Ablation of {self.name}", *self._sentences(), header=SHOWN_COLUMNS, rows=rows)

    def _sentences(self) -> list[str]:
        return [*map(report.headline, self.paths.values()), *self.notes]


def folder_for(out: PathLike | bool | None, name: str) -> Path | None:
    return report_folder(f"{file_name(name)}-ablation" if out is True else out, name)
