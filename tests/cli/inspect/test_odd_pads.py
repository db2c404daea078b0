"""The hot and the dead pads that `tpcd inspect` finds."""

import csv

from harness import ProgramTest, digit

UNTOLD = {"frame_orbits": None}


def places(pads):
    return [(pad["sector"], pad["row"], pad["pad"]) for pad in pads]


def links(found):
    return [(entry["cru"], entry["first_fec"], entry["last_fec"]) for entry in found["dead_link_list"]]


class OddPads(ProgramTest):
    def inspect(self, *words, **settings):
        return self.report("inspect", *words, **UNTOLD, **settings)

    def simulate(self, *options, orbits):
        """The same frame as samples and as clusters."""
        self.tpcd("simulate", "-o", "in.tf", "--force", "--sectors", 3, *options, frame_orbits=orbits)
        self.tpcd("cluster", "in.tf", "-o", "in.clusters", **UNTOLD)
        return "in.tf", "in.clusters"

    def test_sound_data_have_none_however_sparse(self):
        for collisions, rate, orbits in ("pp", 0.001, 2), ("pp", 20, 2), ("pp", 650, 8), ("pbpb", 5, 2):
            for name in self.simulate("--collisions", collisions, "--rate", rate, orbits=orbits):
                found = self.inspect(name)
                self.assertEqual((found["hot_pads"], found["dead_pads"]), (0, 0), (collisions, rate, name))

    def test_what_was_simulated_is_found_and_a_link_is_one_line(self):
        self.write("dead.csv", "row,pad,dead\n5,20,1\n70,30,1\n")
        endpoint = ",".join(f"30:{fec}" for fec in range(7, 15))
        spoilt = "--gain", "dead.csv", "--hot-pads", "6:9,140:33", "--dead-links", f"31:4,{endpoint},37"
        for name in self.simulate("--collisions", "pbpb", *spoilt, orbits=12):
            found = self.inspect(name)
            self.assertEqual(places(found["hot_pad_list"]), [(3, 140, 33), (3, 6, 9)], name)
            self.assertEqual(places(found["dead_pad_list"]), [(3, 5, 20), (3, 70, 30)], name)
            self.assertEqual(links(found), [(30, 7, 14), (31, 4, 4), (37, 0, 19)], name)
            self.assertEqual(found["dead_pads"], 2 + 80 * 29)
        printed = self.tpcd("inspect", "in.tf", **UNTOLD).stdout
        self.assertRegex(printed, r"Hot pads +2\n +sector 3 row 140 pad 33 \(CRU 39 .*\): \d+ clusters, its")
        self.assertRegex(printed, r"CRU 30 FECs 7-14: all 640 pads\n.*31 FEC 4: all 80 pads\n.*CRU 37: all")

        part = self.inspect("in.clusters", "--rows", "63-80")
        self.assertEqual(places(part["dead_pad_list"]), [(3, 70, 30)])
        self.assertEqual((links(part), part["hot_pads"]), ([], 0))
        self.assertEqual(links(self.inspect("in.tf", input_crus="30-36")), [(30, 7, 14), (31, 4, 4)])

    def test_the_last_live_links_of_a_cru_are_not_hot(self):
        most = ",".join(f"31:{fec}" for fec in range(13))
        for name in self.simulate("--collisions", "pbpb", "--dead-links", most, orbits=4):
            found = self.inspect(name)
            self.assertEqual((found["hot_pads"], links(found)), (0, [(31, 0, 12)]), name)

    def test_pads_whose_clusters_noise_suppresses_are_not_dead(self):
        cells = {(time, pad): 9 for pad in range(68) for time in range(pad % 5 * 4, 1500, 20) if pad != 10}
        cells |= {(time, 30): 100 for time in range(1500)}
        cells |= {(time, 50): 1000 + time % 2 for time in range(1500)}  # saturated, and so never noisy
        self.write(
            "in.digits", b"".join(digit(time, cells[time, pad], 3, 5, pad) for time, pad in sorted(cells))
        )
        found = self.inspect("in.digits")
        lists = [places(found[f"{kind}_pad_list"]) for kind in ("noisy", "hot", "dead")]
        self.assertEqual(lists, [[(3, 5, 30)], [(3, 5, 50)], [(3, 5, 10)]])

    def test_a_link_of_noisy_pads_is_not_dead(self):
        self.simulate("--collisions", "pbpb", orbits=1)
        self.tpcd("convert", "in.tf", "-o", "pads.csv", "--table", "pads", **UNTOLD)
        pads = csv.DictReader(self.read("pads.csv").decode().splitlines())
        link = ",".join(
            f"{pad['row']}:{pad['pad']}" for pad in pads if (pad["cru"], pad["fec"]) == ("31", "4")
        )
        self.simulate("--collisions", "pbpb", "--noisy-pads", link, "--dead-links", "31:3,31:5", orbits=4)
        found = self.inspect("in.tf")
        self.assertEqual((len(found["noisy_pad_list"]), links(found)), (80, [(31, 3, 3), (31, 5, 5)]))
        self.assertEqual(links(self.inspect("in.clusters")), [(31, 3, 5)])
