"""The figures of stats, and the report in a real browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from support.program import day

HOSTILE = "<img src=x onerror=document.title='run'>"
OFFLINE = [
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def z(z):
    """A quiet table but for 9 January, with nothing loaded on the 5th."""
    z("init t --key id")
    for number in (1, 2, 3, 4, 6, 7, 8, 9):
        rows = [f"{key},{number if key == 0 else 0},{HOSTILE}{number == 9}\n" for key in range(50)]
        z.load(
            number,
            f"id,seen,{HOSTILE}\n" + "".join(rows[: 49 if number == 9 else 50]),
            "--snapshot",
        )
    return z


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


def test_stats(z):
    stats = z.json("stats t")
    assert [stats[name] for name in ("keys", "open_versions", "closed_versions")] == [50, 49, 56]
    assert stats["missing_dates"] == ["2022-01-05"]
    assert stats["loads"][-1] == {
        "date": "2022-01-09",
        "kind": "snapshot",
        "opened": 49,
        "closed": 50,
        "name": "",
    }
    assert stats["churn"] == [
        {"column": HOSTILE, "versions": 49, "alone": 48},
        {"column": "seen", "versions": 7, "alone": 6},
    ]
    assert stats["estimated_bytes_daily_copies"] == pytest.approx(
        9 * stats["estimated_bytes_latest_only"], rel=0.05
    )


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (360, "dark")])
def test_the_page_loads_nothing_fits_the_screen_and_keeps_text_as_text(
    z, browser, tmp_path, width, scheme
):
    z("report t -o r.html --key-value 0 --key-value", HOSTILE)
    page = browser.new_page(
        viewport={"width": width, "height": 800}, color_scheme=scheme, offline=True
    )
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "r.html").as_uri())
    assert (
        len(requests) == 1 and page.title() == "History of t" and page.locator("img").count() == 0
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert (
        page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    ) == (scheme == "light")
    assert page.locator("path.alert title").all_text_contents() == [
        "2022-01-09: 49 opened, 50 closed"
    ]
    assert page.locator("rect.gap title").all_text_contents() == ["2022-01-05: no load"]
    assert page.locator("td mark").all_inner_texts() == [*"2346789", HOSTILE + "True"]


def test_an_empty_table_has_stats_and_a_report(z, tmp_path):
    z("init u --key id")
    assert z.json("stats u")["keys"] == 0
    z("report u -o r.html")
    assert "no loads" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("width", [1200, 360])
def test_the_page_of_many_tables_puts_trouble_first_and_links_to_each(z, browser, tmp_path, width):
    for name, last in (("calm", 9), (HOSTILE + " #?%", 8)):
        z("init --key id", name)
        z(f"apply --changes --date {day(last)}", name, "-", given="id\n1\n")
    z("report . -o all.html")
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    page.goto((tmp_path / "all.html").as_uri())
    rows = [row.split("\t")[:2] for row in page.locator("tr").all_inner_texts()[1:]]
    assert rows == [[HOSTILE + " #?%", "behind"], ["t", "unusual"], ["calm", "up to date"]]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for name, _ in rows:
        page.get_by_role("link", name=name, exact=True).click()
        assert page.title() == f"History of {name}"
        page.go_back()
