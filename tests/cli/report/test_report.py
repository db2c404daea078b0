"""`tpcd report`: the numbers in its file, and what headless Chromium makes of them."""

import base64
import json
import math
import random
import re
import struct
from collections import Counter
from itertools import accumulate

from browser import Browser
from harness import ProgramTest, digit, wait_until
from monitored import MARKUP
from o2wire import join_clusters

BINS = 891  # in two orbits
NOTHING, BRIGHTEST = (43, 50, 60, 255), (250, 230, 60, 255)
LETTERS = [base64.b64encode(bytes([value << 2]))[:1].decode() for value in range(64)]
VALUES = {letter: value for value, letter in enumerate(LETTERS)}
CUTS = {
    "clustering_time_shift": 20,
    "clustering_qmax_cutoff_single_time": 12,
    "clustering_qmax_cutoff_single_pad": 9,
}


def unpack(letters):
    numbers, number, shift = [], 0, 0
    for value in map(VALUES.get, letters):
        number, shift = number | (value & 31) << shift, shift + 5
        if value < 32:
            numbers.append(number)
            number = shift = 0
    return numbers


def nonzero(letters):
    return {index: count for index, count in enumerate(unpack(letters)) if count}


def cross(time, pad, peak):
    arms = [(time - 1, pad), (time + 1, pad), (time, pad - 1), (time, pad + 1)]
    return {(time, pad): peak} | dict.fromkeys(arms, peak / 2)


def scene():
    """Charges by (sector, row, time, pad), with another number of maxima for each cut."""
    shapes = [
        (1, lambda t: {(t, 40): 2}),  # qmax_cutoff
        (2, lambda t: {(t, 40): 4.25}),  # qtot_cutoff
        (3, lambda t: {(t, 39): 6, (t, 40): 11, (t, 41): 6}),  # a single time bin
        (4, lambda t: {(t - 1, 40): 5, (t, 40): 8, (t + 1, 40): 5}),  # a single pad
        (5, lambda t: cross(t, 40, 50) | {(t, 41): 39, (t, 42): 40}),  # one kept, and one without a dip
        (2, lambda t: cross(t, 20, 300)),
    ]
    times = iter(range(100, BINS, 10))
    cells = {
        cell: q for count, shape in shapes for _ in range(count) for cell, q in shape(next(times)).items()
    }
    for pad in range(5, 65, 10):  # before the shift
        cells |= cross(5, pad, 30)
    cells |= {(time, 70): 10 + time % 2 for time in range(300, 800)}  # noisy
    charges = {(21, 100, *cell): charge for cell, charge in cells.items()}
    charges |= {(2, 10, *cell): charge for cell, charge in cross(50, 3, 20).items()}
    return charges


FATES = {
    "qmax_cutoff": 1,
    "qtot_cutoff": 2,
    "qmax_cutoff_single_time": 3,
    "qmax_cutoff_single_pad": 4,
    "no_dip": 5,
    "time_shift": 6,
    "kept": 8,
    "noisy_pad": 250,
}


def digits_of(charges):
    return b"".join(digit(time, q, sector, row, pad) for (sector, row, time, pad), q in charges.items())


def clusters_in(payload):
    """As (sector, row, time, pad, sigma in time, sigma in pad, qMax, qTot, flags), in the file's units."""
    rows = [index for index, n in enumerate(struct.unpack_from("<5472I", payload)) for _ in range(n)]
    records = struct.iter_unpack("<IHBBHH", payload[4 * 5472 :])
    return [
        (*divmod(row, 152), first & 0xFFFFFF, *rest, first >> 24)
        for row, (first, *rest) in zip(rows, records, strict=True)
    ]


class ReportTest(ProgramTest):
    def draw(self, *arguments, **settings):
        """The data in the report."""
        self.summary = self.report("report", *arguments, **settings)
        page = self.read("report.html").decode()
        data = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
        self.pads = [row["pads"] for row in data["geometry"]["rows"]]
        self.first_pads = [0, *accumulate(self.pads)]
        return data

    def samples_in(self, strip):
        pairs = unpack(strip["samples"])
        cells = (divmod(cell, self.pads[strip["row"]]) for cell in accumulate(pairs[::2]))
        return {
            (strip["sector"], strip["row"], strip["start"] + time, pad): charge / 16
            for (time, pad), charge in zip(cells, pairs[1::2], strict=True)
        }


class Numbers(ReportTest):
    def test_each_cut_counts_what_was_made_for_it(self):
        self.write("a.digits", digits_of(scene()))
        self.tpcd("convert", "a.digits", "-o", "a.raw")
        for arguments in (["a.digits"], ["a.raw"], ["a.raw", "--backend", "reference"]):
            self.draw(*arguments, **CUTS)
            self.assertEqual(self.summary["maxima"], FATES)

    def test_maps_spectra_and_profiles_are_the_sums_of_all_frames(self):
        charges = scene()
        self.write("a.digits", digits_of(charges))
        self.tpcd("cluster", "a.digits", "-o", "a.clusters")
        clusters = clusters_in(self.read("a.clusters"))
        sums = self.draw("a.digits", self.write("b.digits", digits_of(charges)), "--threads", 3)["sums"]

        def twice(pairs):
            total = Counter()
            for place, amount in pairs:
                total[place] += 2 * amount
            return total

        for sector, maps in enumerate(sums["sectors"]):
            samples = [(self.first_pads[r] + p, q) for (s, r, _, p), q in charges.items() if s == sector]
            found = [(self.first_pads[c[1]] + (c[3] + 32) // 64, c[7]) for c in clusters if c[0] == sector]
            self.assertEqual(nonzero(maps["samples"]), twice((pad, 1) for pad, _ in samples))
            self.assertEqual(nonzero(maps["charge"]), twice((pad, 16 * q) for pad, q in samples))
            self.assertEqual(nonzero(maps["clusters"]), twice((pad, 1) for pad, _ in found))
            self.assertEqual(nonzero(maps["qtot"]), twice(found))
            self.assertEqual(nonzero(maps["noisy"]), {self.first_pads[100] + 70: 2} if sector == 21 else {})
        for chamber, row in ((0, 10), (1, None), (2, 100), (3, None)):
            for field, name in enumerate(("sigma_time", "sigma_pad", "qmax", "qtot"), 4):
                expected = twice((c[field], 1) for c in clusters if c[1] == row)
                self.assertEqual(nonzero(sums["chambers"][chamber][name]), expected)
        for side, sector in zip(sums["sides"], (2, 21), strict=True):
            self.assertEqual(nonzero(side["samples"]), twice((t, 1) for s, _, t, _ in charges if s == sector))
            self.assertEqual(
                nonzero(side["clusters"]), twice((c[2] // 64, 1) for c in clusters if c[0] == sector)
            )
        self.assertEqual(
            [(g["id"], g["clusters"]) for g in sums["groups"]], [(1, len(clusters)), (2, len(clusters))]
        )

    def test_a_frame_too_large_to_hold_gives_the_chosen_row_whole_and_a_stretch_of_the_others(self):
        long = {"frame_orbits": 10}
        self.tpcd("simulate", "-o", "a.raw", "--collisions", "pbpb", "--sectors", 4, **long)
        self.tpcd("convert", "a.raw", "-o", "a.digits", "--rows", "62-63", **long)
        charges = {(4, r, t, p): q for t, q, _, r, p in struct.iter_unpack("<ifHBB", self.read("a.digits"))}
        strips = self.draw("a.raw", "--view-row", 63, "--view-time", 3000, **long)["close_up"]["strips"]
        chosen, nearest = strips[:2]
        self.assertEqual((chosen["row"], chosen["start"], chosen["end"]), (63, 0, 4457))
        self.assertTrue(1000 < nearest["start"] < 3000 and nearest["end"] > 3256, nearest["start"])
        for strip in (chosen, nearest):
            times = range(strip["start"], strip["end"])
            expected = {
                cell: q for cell, q in charges.items() if cell[1] == strip["row"] and cell[2] in times
            }
            self.assertTrue(expected and self.samples_in(strip) == expected)

    def test_clusters_of_any_bytes_stay_within_the_size(self):
        table = struct.pack("<I", 250) * 5472
        self.write("a.clusters", table + random.Random(1).randbytes(12 * 250 * 5472))
        sums = self.draw("a.clusters")["sums"]
        self.assertLess(len(self.read("report.html")), 20e6)
        self.assertEqual(sum(sum(unpack(chamber["qtot"])) for chamber in sums["chambers"]), 250 * 5472)
        self.assertEqual(
            sums["off_pads"] + sum(sum(unpack(s["clusters"])) for s in sums["sectors"]), 250 * 5472
        )

    def test_what_cannot_be_done_is_said(self):
        self.write("a.digits", digits_of(scene()))
        self.assertIn(
            "is an input", self.refusal(2, "report", self.write("a", digits_of(scene())), "-o", "a")
        )
        self.assertIn("a web page", self.refusal(2, "report", "a.digits", "-o", "a.png"))
        self.assertIn("leave {tf} out", self.refusal(2, "report", "a.digits", "-o", "{tf}.html"))
        self.assertIn("none/a.html", self.refusal(1, "report", "a.digits", "-o", "none/a.html"))
        self.assertIn("no row is shown", self.tpcd("report", "a.digits", "--view-sector", 5).stderr)


class InBrowser(ReportTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser(height=2200)
        cls.addClassCleanup(cls.browser.close)

    def open(self, *arguments, **settings):
        self.draw(*arguments, **settings)
        browser, url = self.browser, (self.folder / "report.html").as_uri()
        browser.events.clear()
        browser.open(url)
        wait_until(lambda: browser.value("location.href + document.readyState") == f"{url}complete")
        self.addCleanup(self.check_conduct, url)
        return browser

    def check_conduct(self, url):
        self.assertEqual(self.browser.heard("Runtime.exceptionThrown"), [])
        logged = [event["entry"] for event in self.browser.heard("Log.entryAdded")]
        self.assertEqual([entry for entry in logged if entry["level"] == "error"], [])
        asked = {event["request"]["url"] for event in self.browser.heard("Network.requestWillBeSent")}
        self.assertEqual({other for other in asked if not other.startswith("data:")}, {url})

    def on_plot(self, canvas, x, x_range, y, y_range):
        width, height = self.browser.size(canvas)
        across, up = ((value - low) / (high - low) for value, (low, high) in ((x, x_range), (y, y_range)))
        return canvas, 56 + across * (width - 68), height - 36 - up * (height - 44)

    def click(self, selector, x, y, drag=0):
        box = self.browser.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        for kind, moved in (("mousePressed", 0), ("mouseMoved", drag), ("mouseReleased", drag)):
            at = {"x": box["x"] + x + moved, "y": box["y"] + y}
            self.browser.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **at)

    def test_it_shows_samples_where_they_are_and_a_name_stays_text(self):
        folder = self.folder / f"@@<!--{MARKUP}"  # its slash makes "</script>"
        folder.mkdir(parents=True)
        name = str(self.write(folder / "a.digits", digits_of(scene()) + digit(1, 1, 0, 200, 0)))
        browser = self.open(name, "--view-time", 0, **CUTS)
        self.assertIn(name, browser.text("#identity"))
        self.assertEqual(browser.value("document.images.length"), 0)
        self.assertIn(f"2sectors{len(scene())}samples", browser.text("#figures"))
        self.assertIn("8clusters1noisy pad1fault", browser.text("#figures"))
        self.assertIn("1 'pad' fault", browser.text("#notes"))
        self.assertIn("qtot_cutoff\xa0520.72 %", browser.text("#cuts"))  # 2 of 279
        self.assertEqual(browser.text("#noisy"), f"sector 21, row 100, pad 70{100 * 500 / BINS:.1f} %")

        # Row 100 has 96 pads, and on side C they count against y.
        noisy = self.on_plot("#plane", 175, (82, 249), -(70 - 47.5) * 0.608, (-45, 45))
        self.assertEqual(browser.pixel(*noisy), BRIGHTEST)
        self.assertEqual(browser.pixel(*self.on_plot("#plane", 175, (82, 249), -7.6, (-45, 45))), NOTHING)
        browser.point_at(*noisy)
        browser.wait_for("#tip", "sector 21, row 100, pad 70")
        self.assertIn("samples: 500, in 56.1 % of the time bins\ncharge: 5,250 ADC", browser.text("#tip"))

        peak = self.on_plot("#view", 250, (-0.5, 255.5), 20, (-0.5, 95.5))
        browser.point_at(*peak)
        browser.wait_for(
            "#tip", "pad 20, time bin 250: 300 ADC\ncluster at pad 20.00, time 230.00\nqMax 300, qTot 900"
        )
        with_clusters = browser.value("document.querySelector('#view').toDataURL()")
        self.click("#shows-clusters", 5, 5)
        self.assertNotEqual(browser.value("document.querySelector('#view').toDataURL()"), with_clusters)
        self.assertEqual(browser.pixel(*peak), BRIGHTEST)
        dragged = self.on_plot("#view", 220, (-0.5, 255.5), 20, (-0.5, 95.5))
        self.click(*peak, drag=dragged[1] - peak[1])
        self.assertEqual(browser.value("document.querySelector('#time').value"), "30")
        self.assertEqual(browser.pixel(*dragged), BRIGHTEST)

        browser.point_at(*self.on_plot("#samples-in-time canvas", 50, (0, BINS), 0.5, (0, 1)))
        browser.wait_for("#tip", "samples in time bins 48 to 50\nA side: 4\nC side: 0")

        width, height = browser.size("#plates canvas")
        radius, azimuth = height / 4, math.radians(50)
        self.click(
            "#plates canvas", width / 2 + radius * math.cos(azimuth), height / 2 - radius * math.sin(azimuth)
        )
        self.click(*self.on_plot("#plane", 85.225 + 7.5, (82, 249), 0, (-45, 45)))
        browser.wait_for("#view-source", "sector 2, row 10, frame 1")
        browser.point_at(*self.on_plot("#view", 50, (29.5, 285.5), 3, (-0.5, 71.5)))
        browser.wait_for("#tip", "pad 3, time bin 50: 20 ADC")

    def test_it_lists_a_dead_pad_only_where_chance_is_no_explanation(self):
        busy = {(7, 0, 3 * time, pad): 9 for time in range(100) for pad in range(66) if pad != 30}
        browser = self.open(self.write("a.digits", digits_of(busy | {(7, 1, 5, 5): 9})))
        self.assertEqual(browser.text("#dead-source"), "of 14,494 without a sample")
        self.assertIn("time bins 0 to 297 of 891", browser.text("#notes"))
        self.assertIn(f"{100 * 6501 / 298 / 14560:.2f} %mean occupancy", browser.text("#figures"))
        self.assertEqual(browser.text("#dead"), "sector 7, row 0, pad 300 samples vs 100")

    def test_a_hot_pad_is_listed_and_has_a_colour_beyond_the_scale(self):
        spoilt = "--hot-pads", "140:33", "--dead-links", "32:4,32:5"
        self.tpcd("simulate", "-o", "a.raw", "--sectors", 3, *spoilt, frame_orbits=8)
        browser = self.open("a.raw", frame_orbits=8)
        self.assertIn("0noisy pads1hot pad160dead pads", browser.text("#figures"))
        self.assertRegex(browser.text("#hot"), r"^sector 3, row 140, pad 33\d{3} clusters vs \d$")
        self.assertEqual(browser.text("#dead"), "sector 3, CRU 32, FECs 4\u20135all 160 pads")
        self.assertIn("1 pad off the scale", browser.text("#plane-legend + .unit"))
        hot = self.on_plot("#plane", 229.15, (82, 249), (33 - 63.5) * 0.607, (-45, 45))
        self.assertEqual(browser.pixel(*hot), (255, 64, 255, 255))

    def test_it_shows_what_it_can_of_compressed_clusters(self):
        self.write("a.digits", digits_of(scene()))
        count = self.report("compress", "a.digits", "-o", "a.comp")["clusters"]
        browser = self.open("a.comp")
        self.assertEqual(browser.text("#figures"), f"1frame2sectors{count}clusters0faults")
        self.assertEqual(browser.text("#measures"), "clustersmean qTot")
        self.assertIn("sector 21, row 100, frame 1", browser.text("#view-source"))

    def test_a_large_sum_keeps_its_highest_20_bits(self):
        rows = {
            (0, row): [struct.pack("<IHBBHH", 0, 0, 9, 9, 9, 65535)] * n
            for row, n in enumerate((16, 17, 4099))
        }
        browser = self.open(self.write("a.clusters", join_clusters(rows)))
        shown = browser.value("[0, 1, 2].map((row) => valueAt('qtot', { sector: 0, row, pad: 0 }))")
        self.assertEqual(shown, [16 * 65535, 17 * 65535 >> 1 << 1, 4099 * 65535 >> 9 << 9])

    def test_it_opens_without_a_cluster(self):
        browser = self.open(self.write("a.clusters", bytes(4 * 5472)))
        self.assertEqual(browser.text("#figures"), "1frame0sectors0clusters0faults")
        self.assertEqual(browser.text("#view-absent"), "This sector has no data.")
