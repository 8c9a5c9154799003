from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from finevents.monitor.server import serve
from finevents.store import DeadLetter, Origin
from tests.support.browser import chromium
from tests.support.stored import item, pledge


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_page() as opened:
        opened.on("pageerror", lambda error: errors.append(error))
        yield opened
    assert errors == []


def test_the_blotter_is_live_and_misses_nothing_over_outages(page, settings, store, postgres):
    rows, connection = page.locator("#rows tr"), page.locator("#connection")
    store.write([item("1", pledge("甲投资"))])
    with serve(settings) as address:
        page.goto(address)
        expect(rows).to_contain_text(["甲投资"])
        postgres.crash()
        expect(connection).to_contain_text("PostgreSQL")
        postgres.start()
        expect(connection).to_have_text("live")
    expect(connection).to_contain_text("does not answer")

    store.close()  # its connections did not survive the crash
    store.write([item("2", pledge("乙投资")), item("1", withdrawn=True)])
    with serve(settings, port=urlsplit(address).port):
        expect(rows).to_contain_text(["withdrawn", "乙投资"])
        expect(rows).to_have_count(2)


def test_filters_apply_and_live_in_the_url(page, settings, store):
    wanted = {"symbol": "609901.SH", "status": "planned", "confidence": 0.95}
    store.write(
        [
            item("wanted", pledge("甲投资", **wanted)),
            item("repeat", pledge("甲投资", **wanted)),
            item("type", {"type": "bid_win", "winner": "乙建设", **wanted}),
            item("symbol", pledge("丙资本", **wanted | {"symbol": "009901.SZ"})),
            item("status", pledge("丁实业", **wanted | {"status": "denied"})),
            item("confidence", pledge("戊控股", **wanted | {"confidence": 0.6})),
        ]
    )
    rows = page.locator("#rows tr")
    with serve(settings) as address:
        page.goto(address)
        expect(rows).to_have_count(6)
        page.get_by_label("Type").select_option("share_pledge")
        page.get_by_label("Symbol").fill("609901")
        page.get_by_label("Status").select_option("planned")
        page.get_by_label("Confidence").fill("0.9")
        page.get_by_label("First reports only").check()
        expect(rows).to_have_count(1)
        page.reload()
        expect(page.get_by_label("Symbol")).to_have_value("609901")
        expect(page.get_by_label("First reports only")).to_be_checked()
        expect(rows).to_have_count(1)
        expect(rows).to_contain_text(["甲投资"])


def test_a_click_shows_the_article_as_text_with_values_and_revisions(page, settings, store):
    name, lead = "<b>甲</b>", "🔥𠮷<i>快讯</i><img alt=x>"
    letter = DeadLetter(Origin("news", 0, 0, None, b""), "empty", datetime.now(UTC))
    store.write([item("<u>1</u>", pledge(name), lead=lead)], [letter])
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with serve(settings) as address:
        page.goto(address)
        page.locator("#rows tr").click()
        expect(page.locator("article mark")).to_have_text([name, "300万股"])
        expect(page.locator("article")).to_contain_text(lead)
        expect(page.locator("#values")).to_contain_text("3,000,000 shares")
        expect(page.locator("b, i, u, img")).to_have_count(0)
        expect(page.locator("#dead")).to_have_text("1")

        store.write([item("<u>1</u>", pledge(name, "500万股"))])
        expect(page.locator("article mark")).to_have_text([name, "500万股"])
        expect(page.locator("#revisions tr")).to_contain_text(["3,000,000", "5,000,000"])
        expect(page.locator("#rows tr")).to_have_count(1)
    assert all(url.startswith(address) for url in requested)
