"""A file or a folder -> a Table. One module for each format."""

from pathlib import Path

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables.formats import aslib, grid, iohprofiler, lab
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.rows import WORKBOOKS, suffix_of
from solverbench_analysis.tables.table import RawTable

_IN_A_FOLDER = ("algorithm_runs.arff", "properties", "properties.xz", "runs.csv")


def read_table(path: Path, options: TableOptions) -> RawTable:
    suffix = suffix_of(path)
    if options.sheet is not None and suffix not in WORKBOOKS:
        raise InputError(f"{path}: --sheet is for workbooks, and this is not one")
    if path.is_dir():
        for name in _IN_A_FOLDER:
            if (path / name).is_file():
                return read_table(path / name, options)
        return iohprofiler.read_folder(path)
    if suffix in WORKBOOKS:
        return grid.read_workbook(path, options)
    if suffix in (".parquet", ".pq"):
        return grid.read_parquet(path)
    if suffix == ".arff":
        return aslib.read_runs(path)
    if path.name.startswith("IOHprofiler") and suffix in (".json", ".info"):
        raise InputError(f"{path}: give the folder that holds every algorithm's IOHprofiler data")
    if suffix == ".json" or (suffix in ("", ".properties") and "properties" in path.name):
        return lab.read_properties(path)
    if suffix in (".zip", ".tar", ".tgz"):
        raise InputError(f"{path}: unpack the archive, and give the table or the folder in it")
    if suffix in (".xml", ".html"):
        raise InputError(
            f"{path}: give a CSV or xlsx table; for BenchExec, table-generator -f csv writes one"
        )
    return grid.read_delimited(path, options)
