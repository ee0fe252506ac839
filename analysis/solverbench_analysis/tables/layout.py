"""Where the results are in a user's files. Every table is read from such a description."""

import re
from dataclasses import dataclass

from solverbench_analysis.errors import InputError

# Places other than a column that can name an algorithm, an instance, a run or a measure.
FILE = "@file"
FILE_STEM = "@filestem"  # de, of the file de_seed1
FILE_NUMBER = "@filenumber"
SHEET = "@sheet"
TITLE = "@title"  # the nearest row above that has only one cell
ROW = "@row"  # 1, 2, 3 down each table
HEADER = "@header"  # with several header rows, also @header1, @header2 and so on
PREFIX = "@prefix"  # ils, of the heading ils_cost
SUFFIX = "@suffix"


def in_header(name: str) -> bool:
    return re.fullmatch(r"@(header\d*|prefix|suffix)", name) is not None


def is_place(name: str) -> bool:
    return name in (FILE, FILE_STEM, FILE_NUMBER, SHEET, TITLE, ROW) or in_header(name)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Each field is the option of `solverbench analyze` with the same name. What is left out is detected.

    `algorithm`, `instance`, `seed_column` and `measure_column` take headings of columns, or places such
    as "@header" and "@file". A column that no field names holds results.
    """

    sheet: str | None = None  # several are separated by commas
    range: tuple[str, ...] = ()  # A2:D9 or SHEET!A2:D9, header included; one for each table
    header_rows: int | None = None

    algorithm: tuple[str, ...] = ()  # what together names the algorithm
    instance: tuple[str, ...] = ()
    seed_column: tuple[str, ...] = ()
    measure_column: str | None = None  # says which measure a row holds
    status: str | None = None  # several are separated by commas
    best_known_column: str | None = (
        None  # of the file of best known values if there is one, else of the table
    )
    feature: tuple[str, ...] = ()  # columns that describe the instance
    ignore: tuple[str, ...] = ()  # columns

    where: tuple[str, ...] = ()  # COLUMN=A,B or COLUMN!=A,B
    fill_down: bool = False  # an empty name repeats the one above it
    leading_number: bool = False  # 1.1 ± 0.2 is 1.1

    def __post_init__(self) -> None:
        # Places may be listed with commas, as columns are, and one name needs no tuple around it.
        for role in ("algorithm", "instance", "seed_column", "range", "feature", "ignore", "where"):
            given = getattr(self, role)
            entries: list[str] = []
            for entry in [given] if isinstance(given, str) else given:
                parts = entry.split(",")
                entries += parts if any(map(is_place, parts)) else [entry]
            object.__setattr__(self, role, tuple(entries))

    @property
    def labels(self) -> tuple[str, ...]:
        """The columns and places that say what a result is about."""
        return (*self.algorithm, *self.instance, *self.seed_column, *filter(None, [self.measure_column]))


@dataclass(frozen=True)
class CellRange:
    """Rows count from 1, as a spreadsheet shows them, and columns from 0. Both ends are included."""

    top: int
    bottom: int
    left: int
    right: int
    sheet: str | None = None  # None: on every sheet, or in every file

    @classmethod
    def parse(cls, text: str) -> "CellRange":
        parts = re.fullmatch(r"(?:(.+)!)?([A-Z]{1,3})([1-9]\d*):([A-Z]{1,3})([1-9]\d*)", text.strip(), re.I)
        if parts is None:
            raise InputError(f'--range: "{text}" is not a range such as A2:D9 or Sheet1!A2:D9')
        area = cls(int(parts[3]), int(parts[5]), _position(parts[2]), _position(parts[4]), parts[1])
        if area.top > area.bottom or area.left > area.right:
            raise InputError(f'--range: "{text}" must go from the top left to the bottom right')
        return area

    def __str__(self) -> str:
        corners = f"{_letters(self.left)}{self.top}:{_letters(self.right)}{self.bottom}"
        return f"{self.sheet}!{corners}" if self.sheet else corners


def _position(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1


def _letters(position: int) -> str:
    return (_letters(position // 26 - 1) if position >= 26 else "") + chr(65 + position % 26)
