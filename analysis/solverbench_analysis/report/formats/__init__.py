"""The report as HTML, LaTeX, Markdown, CSV, a workbook and plain text."""
