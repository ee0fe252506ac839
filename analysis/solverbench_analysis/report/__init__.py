"""An analysis as a page, tables, figures and data files. Matplotlib is imported only to draw."""

from solverbench_analysis.report.outputs import render_html, report_files, write_data, write_report

__all__ = ["render_html", "report_files", "write_data", "write_report"]
