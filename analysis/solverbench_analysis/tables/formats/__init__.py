"""Files -> sheets whose layout is still open, or tables that their format lays out. One module a format."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import sheets
from solverbench_analysis.tables.formats import aslib, benchexec, frames, iohprofiler, lab, perprof
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.rows import WORKBOOKS, suffix_of
from solverbench_analysis.tables.sheets import Sheet
from solverbench_analysis.tables.table import RawTable

Source = tuple[str, Sheet | RawTable]  # with the name that @file gives

_IN_A_FOLDER = ("algorithm_runs.arff", "properties", "properties.xz", "runs.csv")
_TABLES = (".csv", ".tsv", ".table", ".parquet", *WORKBOOKS)
_TEXTS = (".txt", ".dat")


def files_in(path: Path, options: TableOptions) -> list[list[Path]]:
    """What a path stands for. A folder of plain tables gives a list for each kind of file."""
    if not path.is_dir() or any(path.rglob("IOHprofiler*")):
        return [[path]]
    for name in _IN_A_FOLDER:
        if (path / name).is_file():
            return [[path / name]]
    aside = (options.best_known, options.targets, options.features, options.directions)
    others = {Path(file).resolve() for file in aside if file}
    kinds = defaultdict(list)
    for file in sorted(path.iterdir()):
        if file.is_file() and not file.name.startswith((".", "~$")) and file.resolve() not in others:
            kinds[suffix_of(file)].append(file)
    for suffixes in (_TABLES, _TEXTS):
        if found := [kinds[suffix] for suffix in suffixes if suffix in kinds]:
            return found
    raise InputError(f"{path}: holds no tables, ASlib scenario, properties or IOHprofiler runs; name a table")


def read_files(paths: Sequence[Path], options: TableOptions) -> list[Source]:
    if len(paths) > 1 and any(path.is_dir() for path in paths):
        raise InputError(f"{paths[0]}: give the one folder that holds every algorithm's IOHprofiler data")
    stems = [path.name.rpartition(suffix_of(path) or "/")[0] or path.stem for path in paths]
    forms = (stems, [path.resolve().parent.name for path in paths], [str(path) for path in paths])
    names = next((form for form in forms if len(set(form)) == len(form)), stems)
    return [
        (name, part) for name, path in zip(names, paths, strict=True) for part in _read(path, name, options)
    ]


def _read(path: Path, name: str, options: TableOptions) -> Sequence[Sheet | RawTable]:
    suffix, encoding = suffix_of(path), options.encoding_of(path)
    if options.sheet is not None and suffix not in WORKBOOKS:
        raise InputError(f"{path}: --sheet is for workbooks, and this is not one")
    if path.is_dir():
        return [iohprofiler.read_folder(path)]
    if suffix in WORKBOOKS:
        return [_known(sheet, options) for sheet in sheets.read_workbook(path, options)]
    if suffix in (".parquet", ".pq"):
        return [frames.read_parquet(path)]
    if suffix == ".arff":
        return [aslib.read_runs(path, options)]
    if path.name.startswith("IOHprofiler") and suffix in (".json", ".info"):
        raise InputError(f"{path}: give the folder that holds every algorithm's IOHprofiler data")
    if suffix == ".json" or (suffix in ("", ".properties") and "properties" in path.name):
        return [lab.read_properties(path, encoding)]
    if suffix in (".zip", ".tar", ".tgz"):
        raise InputError(f"{path}: unpack the archive, and give the table or the folder in it")
    if suffix in (".xml", ".html"):
        raise InputError(
            f"{path}: give a CSV or xlsx table; for BenchExec, table-generator -f csv writes one"
        )
    if options.header_rows is None and not options.range and perprof.is_perprof(path, encoding):
        return [perprof.read_results(path, name, encoding)]
    return [_known(sheets.read_delimited(path, options), options)]


def _known(sheet: Sheet, options: TableOptions) -> Sheet | RawTable:
    if options.range or benchexec.header_position(sheet.top) is None:
        return sheet
    return benchexec.read_results(sheet, options.verdict_in_name)
