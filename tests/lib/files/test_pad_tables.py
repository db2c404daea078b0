"""The tables of pads and of links."""

from arrays import module
from harness import ProgramTest, digit

BUSY = "--collisions", "pbpb", "--sectors", 21
PADS = 14560


def places(rows):
    return [tuple(place) for place in rows[["sector", "row", "pad"]].tolist()]


class TableTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.np = module("numpy")

    def table(self, subject, *words, **settings):
        self.tpcd("convert", *words, "-o", f"{subject}.npy", "--table", subject, **settings)
        return self.np.load(self.folder / f"{subject}.npy")

    def assert_csv_agrees(self, subject, table, *words, **settings):
        self.tpcd("convert", *words, "-o", f"{subject}.csv", "--table", subject, **settings)
        text = self.np.loadtxt(self.folder / f"{subject}.csv", delimiter=",", skiprows=1, ndmin=2)
        self.assertEqual(self.read(f"{subject}.csv").split(b"\n")[0].decode(), ",".join(table.dtype.names))
        for name, column in zip(table.dtype.names, text.T, strict=True):
            self.np.testing.assert_array_equal(column.astype(table.dtype[name]), table[name], name)


class Pads(TableTest):
    def test_it_sums_the_digits_and_clusters_of_all_frames(self):
        np = self.np
        words = "--sectors", "3,21", "--frames", 2, "--run", 7, "--noisy-pads", "21:17:40"
        self.tpcd("simulate", "-o", "in.tf", *words, frame_orbits=1)
        pads, digits = self.table("pads", "in.tf"), self.table("digits", "in.tf", "--positions")
        clusters = self.table("clusters", "in.tf")
        self.assertEqual(len(pads), 2 * PADS)
        self.assertEqual(set(pads[["frame", "frames", "run"]].tolist()), {(1, 2, 7)})
        self.assertEqual(places(pads[pads["noisy"]]), [(21, 17, 40)])
        self.assertFalse(pads["hot"].any() or pads["dead"].any() or np.isfinite(pads["gain"]).any())

        def key(rows):
            return (rows["sector"].astype(int) * 152 + rows["row"]) * 138 + (rows["pad"] + 0.5).astype(int)

        for rows, count, names in (digits, "samples", ["charge"]), (clusters, "clusters", ["qmax", "qtot"]):
            numbers = np.searchsorted(key(pads), key(rows))
            np.testing.assert_array_equal(pads[count], np.bincount(numbers, minlength=len(pads)))
            for name in names:
                total = np.nan_to_num(pads[f"mean_{name}"]) * pads[count]
                np.testing.assert_allclose(total, np.bincount(numbers, rows[name], len(pads)), rtol=1e-6)
        for name in "local_x", "local_y", "x", "y":
            np.testing.assert_array_equal(pads[name][np.searchsorted(key(pads), key(digits))], digits[name])
        self.assertEqual(len(np.unique(pads[["cru", "fec", "channel"]])), len(pads))

        self.tpcd("convert", "in.tf", "-o", "{tf}.npy", "--table", "pads")
        each = [np.load(self.folder / f"{number}.npy") for number in (1, 2)]
        np.testing.assert_array_equal(each[0]["samples"] + each[1]["samples"], pads["samples"])
        self.assertEqual(each[1].tobytes(), self.table("pads", "in.tf", "--frame", 2).tobytes())
        part = "in.tf", "--sectors", 21, "--rows", "17-18"
        chosen = pads[(pads["sector"] == 21) & (pads["row"] >= 17) & (pads["row"] <= 18)]
        self.assertEqual(self.table("pads", *part).tobytes(), chosen.tobytes())
        self.assert_csv_agrees("pads", chosen, *part)

    def test_it_measures_gains_and_reads_back(self):
        np = self.np
        gains = np.random.default_rng(1).uniform(0.7, 1.3, PADS)
        gains[1000] = 0
        np.save(self.folder / "true.npy", gains)
        spoilt = "--gain", "true.npy", "--hot-pads", "5:20", "--dead-links", "211:4"
        self.tpcd("simulate", "-o", "in.tf", *BUSY, *spoilt, frame_orbits=32, clustering_gain_values="gains")
        first = self.table("pads", "in.tf", frame_orbits=32)
        self.assertEqual(places(first[first["hot"]]), [(21, 5, 20)])
        dead = (gains == 0) | ((first["cru"] == 211) & (first["fec"] == 4))
        np.testing.assert_array_equal(first["dead"], dead)
        self.assertEqual(np.isnan(first["gain"][998:1003]).tolist(), [False, True, True, True, False])

        np.save(self.folder / "first.npy", first)
        second = self.table("pads", "in.tf", clustering_gain="first.npy", frame_orbits=32)
        known = np.isfinite(first["gain"]) & np.isfinite(second["gain"])
        self.assertGreater(known.sum(), PADS / 3)
        for pads in first, second:
            self.assertGreater(np.corrcoef(pads["gain"][known], gains[known])[0, 1], 0.85)
        residual = second["gain"][known] / first["gain"][known]
        self.assertLess(residual.std(), first["gain"][known].std() / 2)

    def test_no_gain_is_measured_where_a_masked_or_noisy_pad_would_bias_it(self):
        row = [(time, 20 + time % 7, 3, 5, pad) for pad in range(68) for time in range(pad % 5 * 4, 2400, 20)]
        stuck = [(time, 4, 3, 5, 40) for time in range(2400)]
        digits = sorted([*(each for each in row if each[-1] != 40), *stuck], key=lambda each: each[::4])
        self.write("in.digits", b"".join(digit(*each) for each in digits))
        self.write("mask.csv", "row,pad,dead\n5,20,1\n")
        pads = self.table("pads", "in.digits", "--rows", 5, clustering_gain="mask.csv", frame_orbits=8)
        self.assertEqual(pads["pad"][pads["clusters"] < 100].tolist(), [20, 40])
        unknown = pads["pad"][self.np.isnan(pads["gain"])].tolist()
        self.assertEqual(unknown, [0, 19, 20, 21, 38, 39, 40, 41, 42, len(pads) - 1])

    def test_a_pad_without_clusters_can_be_hot_unless_it_is_noisy_or_masked(self):
        weak = [digit(time, 2, 3, 5, pad) for pad in (9, 20) for time in range(0, 1500, 3)]
        self.write("in.digits", b"".join([*weak, *(digit(time, 9, 3, 5, 30) for time in range(1500))]))
        self.write("mask.csv", "row,pad,dead\n5,20,1\n")
        pads = self.table("pads", "in.digits", clustering_gain="mask.csv", frame_orbits=4)
        marked = [pads["pad"][pads[mark]].tolist() for mark in ("hot", "dead", "noisy")]
        self.assertEqual(marked, [[9], [20], [30]])

    def test_picked_pads_read_back_as_a_list(self):
        self.tpcd("simulate", "-o", "in.tf", "--sectors", 3, "--hot-pads", "5:20", frame_orbits=2)
        pads = self.table("pads", "in.tf")
        hot = pads[pads["hot"]]
        self.assertEqual(places(hot), [(3, 5, 20)])
        self.tpcd("simulate", "-o", "again.tf", "--sectors", 3, "--hot-pads", "pads.npy", frame_orbits=2)
        self.assertTrue(self.read("again.tf") == self.read("in.tf"))

        def silences(rows, warning):
            self.np.save(self.folder / "map.npy", rows)
            self.assertIn(warning, self.tpcd("config", clustering_gain="map.npy").stderr)
            return self.table("pads", "in.tf", clustering_gain="map.npy")["clusters"][pads["hot"]][0] < 5

        self.assertFalse(silences(hot, "stays alive (1 of them); to silence it, set its column dead to 1"))
        measured = [name for name in hot.dtype.names if name not in ("gain", "dead")]
        self.assertTrue(silences(hot[measured], "the pads that it lists are taken as dead"))
        hot["dead"] = True
        self.assertTrue(silences(hot, ""))

    def test_what_cannot_be_made_is_refused(self):
        self.tpcd("simulate", "-o", "in.digits", "--sectors", 3, frame_orbits=1)
        self.tpcd("seed", "in.digits", "-o", "in.starts")
        words = "convert", "-o", "out.csv", "--table"
        self.assertIn("leave out --positions", self.refusal(2, *words, "pads", "in.digits", "--positions"))
        for subject in "pads", "links":
            self.assertIn("has no clusters", self.refusal(2, *words, subject, "in.starts"))
        self.tpcd(*words, "pads", "in.digits")
        self.tpcd(*words, "pads", "in.digits")
        self.assertIn("holds a table of pads", self.refusal(2, *words, "links", "in.digits"))


class Links(TableTest):
    def setUp(self):
        super().setUp()
        self.tpcd("simulate", "-o", "in.digits", "--sectors", "3,21", "--rate", 200, frame_orbits=1)

    def neighbours(self, links):
        """For each cluster, the clusters that it is linked to."""
        named = [(*row,) for row in links[["sector", "row", "pad", "time", "qtot"]].tolist()]
        numbers = {key: number for number, key in enumerate(links[["sector", "row", "index"]].tolist())}
        return {
            name: tuple(
                named[numbers[name[0], name[1] + step, index]] if index >= 0 else None
                for step, index in ((2, up), (-2, down))
            )
            for name, (up, down) in zip(named, links[["up", "down"]].tolist(), strict=True)
        }

    def test_chains_follow_the_links_from_the_start_hits(self):
        np = self.np
        links = self.table("links", "in.digits", "--positions")
        self.assert_csv_agrees("links", links, "in.digits", "--positions")
        clusters = self.table("clusters", "in.digits", "--positions")
        np.testing.assert_array_equal(links[list(clusters.dtype.names)], clusters)
        self.tpcd("seed", "in.digits", "-o", "in.starts", "--links", "in.links")
        pairs = np.frombuffer(self.read("in.links"), "<i4").reshape(-1, 2)
        np.testing.assert_array_equal(np.c_[links["up"], links["down"]], pairs)

        alone = (pairs < 0).all(axis=1)
        self.assertEqual(set(links[alone][["chain", "chain_length"]].tolist()), {(-1, 0)})
        chained = links[~alone]
        lengths = np.bincount(chained["chain"])
        np.testing.assert_array_equal(chained["chain_length"], lengths[chained["chain"]])
        innermost = chained[chained["down"] < 0]
        np.testing.assert_array_equal(innermost["chain"], np.arange(len(innermost)))
        chain_of = dict(zip(self.neighbours(links), links["chain"], strict=True))
        for cluster, (up, _) in self.neighbours(links).items():
            self.assertTrue(up is None or chain_of[up] == chain_of[cluster])
        starts, names = self.table("starts", "in.digits"), ["sector", "row", "index"]
        self.assertGreater(len(starts), 10)
        self.assertEqual(innermost[innermost["chain_length"] >= 3][names].tolist(), starts[names].tolist())

    def test_a_selection_keeps_the_links_among_its_clusters(self):
        whole = self.neighbours(self.table("links", "in.digits"))
        part = self.neighbours(self.table("links", "in.digits", "--rows", "10-90", "--time-bins", "100-300"))
        self.assertTrue(0 < len(part) < len(whole) and any(any(ends) for ends in part.values()))
        for cluster, ends in part.items():
            self.assertEqual(ends, tuple(end if end in part else None for end in whole[cluster]))
