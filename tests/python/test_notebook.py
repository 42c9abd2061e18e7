import shutil
from pathlib import Path

import proftune
from IPython.core.formatters import DisplayFormatter
from playwright.sync_api import sync_playwright

NASTY = '"><img src=x onerror=parent.alert(1)>&amp;'


def shown(result):
    return DisplayFormatter().format(result)[0]["text/html"]


def test_results_show_as_their_report(job):
    Path("run.csv").write_text('rank,region,time (us)\n0,"{0}",9000\n1,"{0}",1000\n'.format(NASTY.replace('"', '""')))
    profile = proftune.open_profile("run.csv")
    results = profile, profile.advise(), proftune.explain(job), proftune.tune(job, verify=False), profile.statistics()
    Path("notebook.html").write_text("<meta charset=utf-8>" + "".join(map(shown, results)))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(Path("notebook.html").resolve().as_uri())
        assert NASTY in page.locator("pre").inner_text()
        for number, text in enumerate([NASTY, NASTY, "job.py:4", "rdcc_nbytes"]):
            frame = page.frame_locator("iframe").nth(number)
            frame.locator("nav a").last.click()
            # The link has stayed within the report.
            assert frame.locator("section:target").count() == 1
            assert text in frame.locator("body").text_content()
        assert page.frame_locator("iframe").nth(2).locator("figure").count() > 0
        assert page.locator("img").count() == 0
