"""A report's page in a browser."""

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.report.formats.page import page
from solverbench_analysis.report.view import View

SCRIPT = "</td></script><!--<script>document.title = 'run'</script><img src=x>"


def without_figures(study):
    return page(View(study, analyze(study)), [])


def show(tab, tmp_path, html):
    """In Chromium, on a desktop's screen."""
    (tmp_path / "report.html").write_text(html, encoding="utf-8")
    tab.emulate_media(media="screen", color_scheme="light")
    tab.set_viewport_size({"width": 1200, "height": 900})
    tab.requested.clear()
    tab.faults.clear()
    tab.goto((tmp_path / "report.html").as_uri())
