"""Retakes docs/monitor.png from the demo: `python -m tests.monitor.screenshot`.

It needs Chromium and a Chinese font, such as Debian's fonts-noto-cjk.
"""

from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from playwright.sync_api import expect

from finevents.demo import service as embedded
from finevents.files.news import read_news
from finevents.monitor.server import serve
from finevents.resources import SAMPLE_NEWS
from finevents.settings import load_settings
from finevents.stream import logs
from tests.support.browser import chromium

logs.configure("ERROR")
settings = load_settings()
with embedded.start(settings) as service, serve(service.settings) as address, chromium() as browser:
    start = datetime.now(UTC) - timedelta(minutes=20)
    for number, news in enumerate(islice(read_news([SAMPLE_NEWS], settings), 15)):
        published_at = start + number * timedelta(seconds=83)  # recent, so that none is late
        service.process([news.model_copy(update={"published_at": published_at})])
    page = browser.new_page(viewport={"width": 1440, "height": 720})
    page.goto(address)
    page.locator("#rows tr", has_text="85,000,000").click()
    expect(page.locator("article")).to_be_visible()
    expect(page.locator("#workers")).to_have_text("1")
    page.screenshot(path=Path(__file__).parents[2] / "docs/monitor.png")
