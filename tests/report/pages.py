"""Each kind of report in Chromium, and one in Firefox. Usage: pages.py PROFTUNE [FOLDER_FOR_SCREENSHOTS]"""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import marionette
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PROFTUNE = Path(sys.argv[1]).resolve()
SCREENSHOTS = Path(sys.argv[2]).resolve() if sys.argv[2:] else None
NASTY = "</script><img src=x onerror=alert(1)>"
SOURCE = """volatile int sink, trips[3] = {2, 8, 8};
int main(void) {
    for (int round = 0; round < 3000; round++)
        for (int i = 0, n = trips[round %% 3]; i < n; i++) /* %s */
            sink += i;
    for (int i = 0; i < 20000; i++) {
        if (sink == i)
            sink = 7;
    }
}
"""
# The contrast of each text with what is behind it, as WCAG defines it.
WORST_CONTRAST = """() => {
  const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (colour) => parts(colour).slice(0, 3).map((c) => c / 255)
    .map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (e) => parts(getComputedStyle(e).backgroundColor)[3] === 0
    ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
  return Math.min(...[...document.querySelectorAll("body *:not(script, .bar div)")].map((e) => {
    const style = getComputedStyle(e), ink = e.tagName === "text" ? style.fill : style.color;
    const ratio = light(ink) / light(behind(e));
    return Math.max(ratio, 1 / ratio);
  }));
}"""


class Pages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        playwright = sync_playwright().start()
        cls.addClassCleanup(playwright.stop)
        cls.browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_here(self, *words):
        return subprocess.check_output(words, cwd=self.folder, text=True)

    def write_run(self, name, ranks, events):
        """`events` gives each name's exclusive seconds on a rank."""
        with open(self.folder / name, "w", newline="") as file:
            rows = ([rank, event, "TIME", value(rank), "s"] for event, value in events.items() for rank in range(ranks))
            csv.writer(file).writerows([["thread", "event", "metric", "value", "unit"], *rows])

    def open(self, *arguments, first=None):
        """Makes page.html, and checks what every report must hold."""
        self.printed = self.run_here(PROFTUNE, *arguments)
        page, faults = self.browser.new_page(viewport={"width": 1180, "height": 900}), []
        address = (self.folder / "page.html").as_uri()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.dismiss()))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        self.addCleanup(lambda: (page.close(), self.assertEqual(faults, [])))
        page.goto(address)
        first = first or ("Where the time goes" if arguments[:2] == ("profile", "report") else "Advice")
        self.assertEqual(page.locator("h2").first.inner_text(), first)
        self.assertEqual((page.locator("img").count(), page.locator("script").count()), (0, 1))
        self.assertNotRegex(page.locator("body").inner_html(), r"NaN%|\bNaN \d|\d NaN")
        for axis in page.locator(".axis:not(#selections *, #layouts *)").all_text_contents():
            self.assertRegex(axis, r"\(.+\)$")
        for scheme in "dark", "light":
            page.emulate_media(color_scheme=scheme)
            self.assertGreater(page.evaluate(WORST_CONTRAST), 4.5, scheme)
            if SCREENSHOTS:
                page.screenshot(path=SCREENSHOTS / f"{self._testMethodName[5:]}-{scheme}.png", full_page=True)
        for piece in page.locator("#advice li").all():
            self.assertGreater(piece.locator("a").count(), 0)
        for link in page.locator("a").all():
            link.click()
            self.assertTrue(0 <= round(page.locator(":target").bounding_box()["y"]) < 900, link.inner_text())
        self.check_narrow_and_printed(page)
        return page

    def check_narrow_and_printed(self, page):
        overflow = "e => e.scrollWidth - e.clientWidth"
        page.set_viewport_size({"width": 390, "height": 800})
        self.assertEqual(page.locator("html").evaluate(overflow), 0)
        for row in page.locator(".heat canvas").all()[:1]:
            self.assertGreater(row.bounding_box()["width"], 340)
        if SCREENSHOTS:
            page.screenshot(path=SCREENSHOTS / f"{self._testMethodName[5:]}-narrow.png", full_page=True)
        page.set_viewport_size({"width": 700, "height": 900})
        page.emulate_media(media="print")
        for table in page.locator("html, .scrolls").all():
            self.assertLessEqual(table.evaluate(overflow), 1)
        self.assertTrue(page.evaluate("[...document.querySelectorAll('.scrolls')].every(e => e.scrollHeight <= e.clientHeight + 1)"))
        page.emulate_media(media="screen")
        page.set_viewport_size({"width": 1180, "height": 900})

    def follow(self, page, rule):
        page.locator("#advice li", has=page.locator(f"code:text-is('{rule}')")).first.locator("a").first.click()
        return page.locator(":target").text_content()

    def test_tuning(self):
        self.run_here("h5cc", "-shlib", "-O2", "-DEIGHTHS=2", ROOT / "workloads/vlen_strings.c", "-o", "corpus")
        self.run_here("./corpus", "make", NASTY[2:])
        options = "--json --read-latency 1ms --runs 2 --out cache.toml --report page.html"
        page = self.open("tune", *options.split(), "--", "sh", "-c", './corpus run "$0" >/dev/null', NASTY[2:])
        result = json.loads(self.printed)
        self.assertEqual(page.locator("#settings pre").first.text_content(), (self.folder / "cache.toml").read_text())
        self.assertEqual(page.locator("#frontier .named").all_text_contents(), ["default", "recommended"] * 2)
        misses = [int(text.replace(",", "")) for text in page.locator("#types td:last-child").all_text_contents()]
        self.assertEqual(sum(misses[::2]), result["baseline"]["misses"])
        self.assertEqual(sum(misses[1::2]), result["recommended"]["misses"])
        self.assertIn(f"{result['verified']['baseline']['reads']:,}", page.locator("#measured").inner_text())
        self.assertEqual(page.locator("#timeline figure > svg .line").count(), 6)
        self.assertIn(NASTY[2:], self.follow(page, "cache_too_small"))
        page.locator("#settings button").first.click()
        self.assertIn("initial_size", page.evaluate("getSelection().toString()"))

    def test_explanation(self):
        self.run_here("h5cc", "-shlib", "-g", "-O2", ROOT / "tests/programs/calls.c", "-o", "calls")
        self.run_here("./calls", "make", NASTY[2:])
        page = self.open("explain", "--json", "--report", "page.html", "--", "./calls", "bands", NASTY[2:])
        self.assertIn(NASTY[2:], self.follow(page, "file_reopened"))
        self.assertEqual(page.locator("#split figure > svg .line").count(), 3)
        # Each of the 16 columns is drawn over 4 by 4 chunks.
        self.assertEqual(page.locator("#selections .selected").count(), 16)
        self.assertEqual(page.locator("#selections .edges").get_attribute("d").count("M"), 1 + 4 + 4)

    def test_repacking(self):
        self.run_here("h5cc", "-shlib", "-O2", ROOT / "c_tests/film.c", "-o", "film")
        self.run_here("./film", "make", NASTY[2:])
        options = "--json --runs 2 --out new.h5 --report page.html"
        program = "./film", "pixels", NASTY[2:]
        page = self.open("repack", NASTY[2:], *options.split(), "--", *program, first="What it gains and costs")
        text, result = page.locator("body").inner_text(), json.loads(self.printed)
        self.assertIn(NASTY[2:], text)
        self.assertIn(result["datasets"][0]["source_arguments"][0], text)
        self.assertEqual(page.locator("#measured figure").count(), 3)
        self.assertGreater(page.locator(".selected").count(), 0)

    def test_recording(self):
        page = self.open("tune", ROOT / "examples/long_names.recording", "--report", "page.html")
        self.assertIn("nothing was measured", page.locator("#measured").inner_text())
        self.assertGreater(page.locator("#timeline .line").first.get_attribute("d").count("L"), 15)

    def test_profile(self):
        page = self.open("profile", "report", ROOT / "examples/heat.profile", "--out", "page.html")
        advice = page.locator("#advice li").first.inner_text()
        event, correlation = re.search(r"(\w+) \S+: (r = [\d.]+)", advice).groups()
        self.assertRegex(self.follow(page, "follows_metadata"), f"{event}.* against cells{correlation}")
        self.assertGreater(page.locator("#correlations figure > svg .line").count(), 2)

    def test_cited_figures_and_the_keyboard(self):
        # The ranks from 8 have another job, so the imbalance is among the first 8.
        solve = [50, 60, 55, 90, 52, 58, 70, 51]
        events = {
            "solve": lambda rank: solve[rank] if rank < 8 else 0,
            "transform": lambda rank: 0 if rank < 8 else 80,
            "MPI_Wait()": lambda rank: 91 - solve[rank] + rank % 2 if rank < 8 else 11,
            "MPI_Barrier()": lambda rank: 1 - rank % 2,
            "MPI_Init()": lambda rank: 50,
        }
        self.write_run("run.csv", 12, events)
        page = self.open("profile", "report", "run.csv", "--out", "page.html")
        correlation = re.search(r"r = [-\d.]+\d", page.locator("#advice").inner_text())[0]
        self.assertIn(f"MPI_Wait() against solve{correlation}, on 8 of", self.follow(page, "load_imbalance"))
        self.assertIn("MPI takes 35.2%", page.locator("#advice").inner_text())
        self.assertIn("MPI_Init()35.2%", self.follow(page, "startup"))
        self.assertIn("35.2% of the run", page.locator(".flame button", has_text="MPI_Init").get_attribute("title"))
        self.assertEqual(page.locator(".heat .max").first.inner_text(), "max 90.0 s on 3")

        page.locator(".heat .rows").focus()
        page.keyboard.press("ArrowRight")
        readout = page.locator("#heat .readout")
        self.assertIn("on rank 1: 60.0 s", readout.inner_text())
        self.assertTrue(0 <= readout.bounding_box()["y"] < 900)
        page.get_by_role("button", name="Zoom in").press("Enter")
        page.keyboard.press("Escape")
        self.assertEqual(readout.inner_text(), "Showing ranks 0 to 11.")
        page.locator(".flame button").first.focus()
        for key in "ArrowDown", "ArrowRight", "Enter":
            page.keyboard.press(key)
        self.assertEqual(page.locator(".flame button:visible").all_inner_texts(), ["all", "MPI_Init()"])
        page.keyboard.press("Escape")
        self.assertEqual(page.locator(".flame button:visible").count(), 6)
        page.locator("#events input").fill("mpi_w")
        self.assertEqual(page.locator("#events tbody th:visible").all_inner_texts(), ["MPI_Wait()"])
        copy = page.locator("#needed button")
        copy.click()
        page.wait_for_timeout(2500)
        self.assertEqual(copy.inner_text(), "Copy")

    def test_a_long_table_keeps_its_names_and_sorts_from_its_top(self):
        self.write_run("run.csv", 2, {f"routine {place}": lambda _, at=place: at + 1 for place in range(80)})
        page = self.open("profile", "report", "run.csv", "--out", "page.html")
        page.set_viewport_size({"width": 390, "height": 800})
        table = page.locator("#events .scrolls")
        table.evaluate("e => e.scrollTo(300, 900)")
        self.assertLess(abs(page.locator("#events tbody th").last.bounding_box()["x"] - table.bounding_box()["x"]), 3)
        page.get_by_role("button", name="calls").click()
        self.assertEqual(table.evaluate("e => e.scrollTop"), 0)

    def test_firefox(self):
        self.write_run("run.csv", 4, {"b": lambda rank: 3, "c": lambda rank: 2, "a": lambda rank: 1})
        self.run_here(PROFTUNE, "profile", "report", "run.csv", "--out", "page.html")
        with marionette.session(self.folder) as firefox:
            firefox("WebDriver:Navigate", url=(self.folder / "page.html").as_uri())
            script = """document.querySelector('#events thead button').click();
                return [[...document.querySelectorAll('#events tbody th')].map((cell) => cell.textContent).join(''),
                        document.querySelectorAll('.ticks span').length]"""
            self.assertEqual(firefox("WebDriver:ExecuteScript", script=script, args=[])["value"], ["abc", 4])

    def test_sorting_and_zooming(self):
        events = {
            "main": lambda rank: 1,
            NASTY: lambda rank: 90 if rank == 1234 else 9,
            "leaf": lambda rank: 10 + rank / 1000,
            f"main => {NASTY}": lambda rank: 90 if rank == 1234 else 9,
            f"main => {NASTY} => leaf": lambda rank: 4,
            "main => leaf": lambda rank: 6 + rank / 1000,
        }
        self.write_run("run.csv", 2000, events)
        page = self.open("profile", "report", "run.csv", "--out", "page.html")
        names = page.locator("#events tbody th")
        self.assertEqual(names.all_inner_texts(), ["leaf", NASTY, "main"])
        for order in [NASTY, "leaf", "main"], ["main", "leaf", NASTY]:
            page.get_by_role("button", name="imbalance").click()
            self.assertEqual(names.all_inner_texts(), order)

        def widths():
            boxes = {name: page.locator(".flame button:visible", has_text=name).last for name in ("all", NASTY)}
            return boxes[NASTY].bounding_box()["width"] / page.locator(".flame").bounding_box()["width"], boxes

        share, boxes = widths()
        self.assertAlmostEqual(share, 13.0405 / 21.04, 2)
        boxes[NASTY].click()
        self.assertAlmostEqual(widths()[0], 1, 2)
        self.assertEqual(page.locator(".flame button:visible").all_inner_texts(), ["all", "main", NASTY, "leaf"])
        boxes["all"].click()
        self.assertAlmostEqual(widths()[0], share, 2)

        row = page.locator(".heat .row", has_text=NASTY).locator("canvas")
        reds = "c => [...c.getContext('2d').getImageData(0, 0, c.width, 1).data].filter((_, i) => i % 4 == 0)"
        self.assertEqual(sum(red > 200 for red in row.evaluate(reds)), 1, "one rank in 2,000 must still show")
        row.scroll_into_view_if_needed()
        box = row.bounding_box()
        page.mouse.move(box["x"] + box["width"] * 0.6, box["y"] + 5)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] * 0.63, box["y"] + 5)
        page.mouse.up()
        ticks = page.locator(".ticks span")
        first = int(ticks.first.inner_text())
        self.assertAlmostEqual(first, 1200, delta=5)
        self.assertEqual([first + place for place, red in enumerate(row.evaluate(reds)) if red > 200], [1234])
        row.hover()
        self.assertIn(NASTY, page.locator("#heat .readout").inner_text())
        for _ in range(3):
            page.get_by_role("button", name="Zoom out").click()
        self.assertEqual([ticks.first.inner_text(), ticks.last.inner_text()], ["0", "1999"])

    def test_comparison(self):
        self.write_run("old.csv", 4, {NASTY: lambda rank: 2, "solve": lambda rank: 6, "gone": lambda rank: 0.5})
        self.write_run("new.csv", 4, {NASTY: lambda rank: 5, "solve": lambda rank: 5.5})
        page = self.open("profile", "compare", "old.csv", "new.csv", "--report", "page.html")
        self.assertIn("from 8.50 s to 10.5 s: 23.5% more", page.locator(".lead").inner_text())
        self.assertIn(f"{NASTY}before2.00 safter5.00 s", self.follow(page, "regression"))

    def test_what_is_left_out_is_said(self):
        self.write_run("run.csv", 4, {"a\u202eb": lambda rank: rank, "wait": lambda rank: 0})
        page = self.open("profile", "compare", "run.csv", "run.csv", "--threads", "1-2", "--report", "page.html")
        self.assertIn("from 2.00 s to 2.00 s; without repeated runs", page.locator("header").inner_text())
        self.assertIn("filtered to threads 1-2", page.locator("header").inner_text())
        self.assertNotIn("\u202e", page.content())
        self.assertNotIn("largest changes", page.content())

    def test_scaling(self):
        for ranks in 2, 4, 8, 16:
            self.write_run(f"{ranks}.csv", ranks, {"solve": lambda _, p=ranks: 64 / p, NASTY: lambda _, p=ranks: p / 2})
        page = self.open("profile", "scaling", "2.csv", "4.csv", "8.csv", "16.csv", "--report", "page.html")
        self.assertIn(f"efficiency of {33 / 12 / 8:.1%}", page.locator(".lead").inner_text())
        self.assertEqual(page.locator("#growth .legend li").all_inner_texts(), [NASTY, "solve"])
        self.assertIn("At 64 ranks it would take 33.0 s", page.locator(".lead").inner_text())
        self.assertEqual(page.locator("#growth .predicted").count(), 2)
        self.assertIn("predicted", page.locator("#total .legend").inner_text())

    def test_flow(self):
        (self.folder / "app.c").write_text(SOURCE % NASTY)
        cflags, ldflags = (shlex.split(self.run_here(PROFTUNE, "flow", kind)) for kind in ("cflags", "ldflags"))
        self.run_here("cc", *cflags, "app.c", *ldflags)
        self.run_here(PROFTUNE, "flow", "record", "--out", "app.flow", "--", "./a.out")
        page = self.open("flow", "advise", "app.flow", "--report", "page.html")
        inner = page.locator("#loops article", has=page.locator("h3", has_text="app.c:4"))
        self.assertIn(NASTY, inner.locator(".source").inner_text())
        self.assertEqual(re.findall(r"[\d,]+", inner.locator(".bars").inner_text()), ["2", "1,000", "8", "2,000"])
        self.assertIn("if (sink == i)", self.follow(page, "biased_branch"))
        self.assertIn("18,000", page.locator("#paths .marked", has_text="sink += i").first.inner_text())
        (self.folder / "app.c").unlink()
        self.run_here(PROFTUNE, "flow", "show", "app.flow", "--report", "page.html")
        self.assertIn("the source is not here", (self.folder / "page.html").read_text())


unittest.main(argv=sys.argv[:1])
