"""Make report.png from two views of a report: python docs/images/screenshot.py demo-tsp/report.html"""

import io
import sys
from pathlib import Path

from PIL import Image

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from support.browser import open_page  # noqa: E402

WIDTH, HEIGHT, GAP = 1000, 1000, 6

with open_page(WIDTH, HEIGHT) as page:
    page.goto(Path(sys.argv[1]).resolve().as_uri())
    picture = Image.new("RGB", (2 * WIDTH + 3 * GAP, HEIGHT + 2 * GAP), "#dfe3e8")
    picture.paste(Image.open(io.BytesIO(page.screenshot())), (GAP, GAP))
    page.evaluate("document.getElementById('compare').scrollIntoView()")
    picture.paste(Image.open(io.BytesIO(page.screenshot())), (WIDTH + 2 * GAP, GAP))
picture.save(HERE / "report.png", optimize=True)
