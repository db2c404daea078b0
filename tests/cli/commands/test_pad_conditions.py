"""simulate with a gain map, noisy and hot pads, and dead links."""

import struct
from collections import defaultdict

from harness import ProgramTest

BINS = 446


class Conditions(ProgramTest):
    def simulate(self, *options, **settings):
        """The charges by sector, row and pad, and then by time."""
        words = "simulate", "-o", "out.digits", "--force", "--sectors", "3,4", "--rate", 2000
        self.assertNotIn("warning", self.tpcd(*words, *options, frame_orbits=1, **settings).stderr)
        pads = defaultdict(dict)
        for time, charge, cru, row, pad in struct.iter_unpack("<ifHBB", self.read("out.digits")):
            pads[cru // 10, row, pad][time] = charge
        return pads

    def changed(self, pads, ideal):
        return {place for place in pads.keys() | ideal.keys() if pads.get(place) != ideal.get(place)}

    def test_gains_scale_the_signal_without_the_limits_of_corrections(self):
        ideal = self.simulate()
        gains = {(3, 5, 20): 0.25, (3, 5, 21): 3, (3, 5, 22): 0}
        rows = "".join(f"{sector},{row},{pad},{gain},\n" for (sector, row, pad), gain in gains.items())
        self.write("gain.csv", f"sector,row,pad,gain,dead\n{rows}4,6,30,1,yes\n")
        pads = self.simulate("--gain", "gain.csv")
        self.assertEqual(self.changed(pads, ideal), {*gains, (4, 6, 30)})
        self.assertFalse(pads[3, 5, 22] or pads[4, 6, 30])
        for place in (3, 5, 20), (3, 5, 21):
            times = [time for time, charge in ideal[place].items() if 25 < charge < 300]
            ratio = sum(pads[place][time] for time in times) / sum(ideal[place][time] for time in times)
            self.assertAlmostEqual(ratio / gains[place], 1, delta=0.05)

    def test_bare_gains_take_their_meaning_from_the_setting(self):
        self.write("half.f32", struct.pack("<f", 0.5) * 14560)
        self.write("two.f32", struct.pack("<f", 2) * 14560)
        halved = self.simulate("--gain", "half.f32", clustering_gain_values="gains")
        self.assertTrue(halved == self.simulate("--gain", "two.f32", clustering_gain_values="corrections"))
        self.assertTrue(halved != self.simulate())

    def test_only_noisy_pads_are_found_noisy(self):
        ideal = self.simulate()
        pads = self.simulate("--noisy-pads", "3:17:40, 100:7", "--hot-pads", "4:20:5")
        self.assertEqual(self.changed(pads, ideal), {(3, 17, 40), (3, 100, 7), (4, 100, 7), (4, 20, 5)})
        self.assertEqual(len(pads[3, 17, 40]), BINS)
        self.assertAlmostEqual(len(pads[4, 20, 5]) - len(ideal[4, 20, 5]), BINS / 10, delta=20)
        found = self.report("inspect", "out.digits", frame_orbits=1)["noisy_pad_list"]
        places = [(pad["sector"], pad["row"], pad["pad"]) for pad in found]
        self.assertEqual(places, [(3, 17, 40), (3, 100, 7), (4, 100, 7)])

        self.write("noisy.csv", "Sector;Row;Pad;Noisy\n3;17;40;x\n3;100;7;1\n4;100;7;yes\n4;1;1;no\n")
        self.write("hot.txt", "chamber row pad\nA04 20 5\n")
        self.assertTrue(pads == self.simulate("--noisy-pads", "noisy.csv", "--hot-pads", "hot.txt"))

    def test_a_list_that_misses_the_sectors_is_warned_of(self):
        words = "simulate", "-o", "out.digits", "--force", "--sectors", 3, "--rate", 1
        for option, items, warns in (
            ("--hot-pads", "4:0:0", 1),
            ("--dead-links", 40, 1),
            ("--dead-links", "30,40", 0),
        ):
            said = self.tpcd(*words, option, items, frame_orbits=1).stderr
            self.assertEqual(said.count("a sector that is not simulated"), warns)

    def test_dead_links(self):
        ideal = self.simulate()
        pads = self.simulate("--dead-links", "30:4,49")
        lost = self.changed(pads, ideal)
        self.assertFalse(lost & pads.keys())
        self.assertEqual(sum(sector == 3 and row < 17 for sector, row, _ in lost), 80)
        outermost = {place for place in ideal if place[0] == 4 and place[1] >= 140}
        self.assertEqual((len(lost - outermost), outermost - lost), (80, set()))
        self.write("links.csv", "cru,fec\n30,4\n49,\n")
        self.assertTrue(pads == self.simulate("--dead-links", "links.csv"))

    def test_mistakes_are_named(self):
        self.write("sektor.csv", "sektor,row,pad\n3,1,1\n")
        self.write("links.csv", "cru,fec\n30,4\n30,15\n")
        for option, value, cause in (
            ("--noisy-pads", "3:0:66", "'3:0:66': row 0 has pads 0 to 65"),
            ("--noisy-pads", "1:1,36:0:0", "'36:0:0': the sectors are 0 to 35"),
            ("--noisy-pads", "4294967295:0:0", "the sectors are 0 to 35"),
            ("--hot-pads", "152:0", "the rows are 0 to 151"),
            ("--hot-pads", "3,17,40", "'3': write SECTOR:ROW:PAD"),
            ("--hot-pads", "3::4", "write SECTOR:ROW:PAD"),
            ("--hot-pads", "sektor.csv", "sektor.csv: line 1: no use can be made of 'sektor'"),
            ("--dead-links", "360", "the CRUs are 0 to 359"),
            ("--dead-links", "30-35", "a list has only numbers, colons and commas"),
            ("--dead-links", "3:1:1", "write CRU:FEC"),
            ("--dead-links", "links.csv", "links.csv: line 3: CRU 30 has FECs 0 to 14"),
            ("--gain", "absent.csv", "cannot read absent.csv"),
        ):
            stderr = self.refusal(2, "simulate", "-o", "out.raw", option, value)
            self.assertIn(f"{option}: ", stderr)
            self.assertIn(cause, stderr)
