"""The files for a paper, opened by the programs that they are meant for."""

import io
import re
import subprocess
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from solverbench_analysis import report
from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.report.formats import latex
from solverbench_analysis.report.formats.paper import table_files
from solverbench_analysis.report.view import View
from support.studies import HOSTILE, campaign_study, table_study, timed_study


def tables_of(study):
    return dict(table_files(View(study, analyze(study))))


def compiled(folder, body, layout=r"{article}\usepackage[margin=1in]{geometry}\usepackage{graphicx}"):
    """pdflatex's log."""
    preamble = rf"\documentclass{layout}\usepackage{{array,booktabs,longtable}}\input{{tables/macros}}"
    preamble += r"\pdfcompresslevel=0"
    fragments = [
        rf"\input{{tables/{f.stem}}}" for f in sorted(folder.glob("tables/*.tex")) if f.stem != "macros"
    ]
    (folder / "paper.tex").write_text(
        "\n\n".join([preamble, r"\begin{document}", *fragments, body, r"\end{document}"])
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def test_tables_macros_methods_and_figures_compile_whatever_the_names(tmp_path):
    study = campaign_study([*HOSTILE, r"\input{x}"], 2, 2, crashes=0.1)
    report.write_report(study, analyze(study), tmp_path)
    macros = re.findall(r"newcommand\{(.*?)\}", (tmp_path / "tables" / "macros.tex").read_text())
    every_letter = latex.escape("".join(map(chr, range(0x3D0))) + "中🙂", 20)
    compiled(
        tmp_path, " ".join([*(f"{macro}{{}}" for macro in macros), every_letter, r"\input{figures/figures}"])
    )
    bibliography = (tmp_path / "tables" / "references.bib").read_text()
    cited = re.findall(r"\\cite\{(.*?)\}", (tmp_path / "tables" / "methods.tex").read_text())
    assert cited and all(f"{{{key}," in bibliography for keys in cited for key in keys.split(","))


def test_wide_and_long_tables_fit_the_page(tmp_path):
    names = [f"a_solver_with_a_rather_long_name_{i}" for i in range(9)]
    names += ["COMiniSatPSChandrasekharDRUP", "MAXIMUM_WEIGHT_MATCHING_WITH_LOOKAHEAD_AND_RESTARTS", "A" * 70]
    (tmp_path / "tables").mkdir()
    for name, content in tables_of(timed_study(names, 60, 2)).items():
        if name.endswith(".tex"):
            (tmp_path / "tables" / name).write_text(content)
    log = compiled(tmp_path, "", r"{article}\usepackage[margin=1in]{geometry}")  # so nothing is scaled
    assert not re.findall(r"Overfull \\hbox|Float too large", log)


@pytest.mark.parametrize("options", ["", "[twocolumn]"])
def test_tables_fit_the_narrow_text_of_a_plain_article(tmp_path, options):
    files = tables_of(timed_study(["minisat", "minisat[default]", "picosat"], 8, 2))
    (tmp_path / "tables").mkdir()
    for name in ("macros.tex", "summary.tex", "comparisons.tex", "statuses.tex"):
        (tmp_path / "tables" / name).write_text(files[name])
    assert "Overfull" not in compiled(tmp_path, "", options + r"{article}\usepackage{graphicx}")


def test_latex_has_the_best_in_bold_and_macros_that_match():
    files = tables_of(table_study({"2-opt": [1.5e-7] * 6, "2_opt": [2.5] * 6}, control="2-opt"))
    assert r"\textbf{\boldmath \ensuremath{1.50{\times}10^{-7}}} & 2.50 \\" in files["instances.tex"]
    assert r"\toprule" in files["summary.tex"] and r"2\_opt" in files["summary.tex"]
    assert r"\newcommand{\sbMeanOfTwoOptVTwo}{2.50}" in files["macros.tex"]
    assert r"\newcommand{\sbPOfTwoOptVsTwoOptVTwo}{0.031}" in files["macros.tex"]


def test_the_workbook_has_full_numbers_and_no_formula():
    content = tables_of(table_study({name: [[i + 1 / 3] * 2] * 6 for i, name in enumerate(HOSTILE)}))[
        "results.xlsx"
    ]
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    assert {"Summary", "Declared tests", "Runs by status", "Per instance", "All pairs"} <= set(
        book.sheet_names
    )
    rows = book.get_sheet_by_name("Summary", load_merged_cells=False).to_python()[3:]
    assert [row[0] for row in rows] == list(HOSTILE)
    assert rows[0][1] == pytest.approx(1 / 3, rel=1e-14)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert not any(b"<f>" in archive.read(name) for name in archive.namelist())


def test_spreads_and_intervals_are_numbers_in_the_workbook():
    content = tables_of(table_study({"A": [[1, 2, 3]] * 6, "B": [[4, 5, None]] * 6}))["results.xlsx"]
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))

    def first_row(sheet):
        header, row = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python()[2:4]
        return dict(zip(header, row, strict=True))

    assert first_row("Summary")["95% interval: low"] == 2
    row = first_row("Per instance")
    assert (row["B"], row["B: std"], row["B: note"]) == (4.5, pytest.approx(0.5**0.5), "1/3 failed")


def test_markdown_keeps_names_as_text_in_their_own_cell():
    table = tables_of(table_study({"<b>x</b>": [1], "a|b\n*c*": [2]}))["instances.md"].splitlines()
    assert table[2] == r"| Instance | \<b\>x\</b\> | a\|b \*c\* |"
    assert table[4] == "| i0 | **1** | 2 |"
