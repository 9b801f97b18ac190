"""The report's page, opened from a file in a real browser. `.ci/run browser` installs one."""

import os
import shutil

import numpy as np
import pytest

import briskmetrics as bm

CHROMIUM = shutil.which("chromium")
IS_REQUIRED = bool(os.environ.get("BRISKMETRICS_REQUIRE_BROWSER"))
HOSTILE = [
    "<script>document.title='run'</script>",
    '"><img src=x onerror="document.title=\'run\'">',
    "</td></table><b>&amp;",
    "]]><!-- $x$ 東京",
]

pytestmark = [
    pytest.mark.skipif(not CHROMIUM and not IS_REQUIRED, reason="needs Chromium"),
    pytest.mark.xdist_group("browser"),
]


@pytest.fixture(scope="module")
def browser():
    if not IS_REQUIRED:
        pytest.importorskip("playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # No name resolves, so the browser's own services reach for no host either.
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=offline)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report's page, which must load nothing else and raise no error."""
    page, problems, path = browser.new_page(offline=True), [], tmp_path / "report.html"
    page.set_default_timeout(120_000)
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: problems.append(request.url))

    def opened(report, **options):
        report.to_html(path, **options)
        page.goto(path.as_uri())
        return page

    yield opened
    assert [each for each in problems if not str(each).startswith("data:")] == [path.as_uri()]
    page.close()


def section(page, heading):
    return page.locator("section", has=page.get_by_role("heading", name=heading, exact=True))


def column(part, name):
    at = part.locator("table").first.locator("th").all_text_contents().index(name)
    return part.locator("table").first.locator(f"td:nth-child({at + 1})").all_text_contents()


def errors(groups, old="old", new="new", by="shop"):
    """The new model is worse in the second group alone."""
    random = np.random.default_rng(0)
    keys = np.repeat(groups, 100 * np.arange(1, len(groups) + 1) ** 2)
    noise = random.normal(size=len(keys))
    worse = noise * np.where(keys == groups[1], 12, 1) + random.normal(size=len(keys)) / 100
    table = {"y": 0 * noise, old: noise, new: worse, by: keys}
    return bm.evaluate(table, "mae", y_true="y", y_pred=[old, new], by=by, confidence=0.95)


def test_the_verdict_and_the_groups_that_differ_most(opened):
    report = errors(["a", "b", "c", "d"])
    page = opened(report, verdicts=[report.gate("mae"), report.gate("mae", 5)])
    failed, passed = section(page, "Verdict").locator(".gate").all_inner_texts()
    assert "Gate failed" in failed
    assert "new is significantly worse than old in mae" in failed
    assert "Gate passed" in passed
    assert page.locator(".findings b").all_inner_texts() == ["worse"]
    assert column(section(page, "Where the models differ most"), "shop")[0] == "b"
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_tables_sort_by_value_with_undefined_ones_last(opened):
    sizes = {"shop 10": 1200, "shop 9": 30, "shop 100": 200, "shop 2": 1}
    shops = np.repeat([*sizes], [*sizes.values()])
    y = np.arange(len(shops), dtype=float)
    table = {"y": y, "p": y + np.repeat([1, 100, 100, 0], [*sizes.values()]), "shop": shops}
    groups = section(opened(bm.evaluate(table, "r2", y_true="y", y_pred="p", by="shop")), "Groups")
    for heading, order in [
        ("n", [2, 9, 100, 10]),
        ("n", [10, 100, 9, 2]),
        ("shop", [2, 9, 10, 100]),
        ("value", [9, 100, 10, 2]),
        ("value", [10, 100, 9, 2]),
    ]:
        groups.locator("th").get_by_text(heading, exact=True).press("Enter")
        assert column(groups, "shop") == [f"shop {number}" for number in order]


def test_curves_are_drawn(opened):
    y, scores = np.arange(200) % 2, np.random.default_rng(0).random(200)
    report = bm.Evaluator("auc").update(y, y_score=scores + y / 3).compute()
    images = opened(report).evaluate("[...document.images].map(i => [i.alt, i.naturalWidth > 0])")
    assert images[:2] == [["ROC curve", True], ["Precision and recall", True]]


def test_users_text_stays_text(opened):
    report = errors(HOSTILE, *HOSTILE[:3])
    page = opened(report, verdicts=[report.gate("mae")], title=HOSTILE[0])
    assert page.title() == page.locator("h1").text_content() == HOSTILE[0]
    assert set(column(section(page, "Groups"), HOSTILE[2])) == set(HOSTILE)
    assert HOSTILE[1] in page.locator(".gate").text_content()
    assert page.locator("script").count() == 1
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True, True]
