"""Take the README's picture of the studio: python docs/screenshot.py"""

import io
import runpy
from pathlib import Path

from PIL import Image

DOCS = Path(__file__).parent
driver = runpy.run_path(str(DOCS.parent / "benchmarks" / "studio.py"))

with driver["studio_page"](viewport={"width": 1360, "height": 830}, locale="en-GB") as page:
    page.click("#sample")
    driver["settle"](page)
    page.click("#stage", position={"x": 290, "y": 100})
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
picture.save(DOCS / "pictures" / "studio.jpg", quality=84, subsampling=0, optimize=True, progressive=True)
