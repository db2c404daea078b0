"""The package's arrays are the commands' tables."""

import gc
import gzip
import itertools
import lzma
import os

from harness import ORBITS, ROOT, VECTORS, frames, needs_vectors
from o2wire import capture
from package import PackageTest, np, tpcd

SIMULATION = {"sectors": "3,21", "rate": 60, "frames": 2, "run": 77}
OF_CLUSTERS = "clusters", "starts", "links", "pads"
ALL = "digits", *OF_CLUSTERS, "triggers"


def options_of(keywords):
    return [word for name, value in keywords.items() for word in (f"--{name.replace('_', '-')}", value)]


class Tables(PackageTest):
    def simulate(self, name="run.tf"):
        self.tpcd("simulate", "-o", name, *options_of(SIMULATION))
        return name

    def converted(self, inputs, table, *options, **settings):
        """With a file for each frame, since one table of pads would add the frames up."""
        self.tpcd("convert", *inputs, "-o", "out-{tf}.npy", "--table", table, *options, **settings)
        paths = sorted(self.folder.glob("out-*.npy"), key=lambda path: int(path.stem[4:]))
        tables = [np.load(path) for path in paths]
        for path in paths:
            path.unlink()
        return np.concatenate(tables)

    def compare(self, inputs, tables, orbits=ORBITS):
        run = tpcd.open(inputs, orbits=orbits)
        for table in tables:
            with self.subTest(inputs=inputs, table=table):
                expected = self.converted(inputs, table, frame_orbits=orbits)
                self.assertTrue(len(expected) or table in ("triggers", "starts"))
                self.assert_same(np.concatenate([getattr(one, table)() for one in run]), expected)

    def test_recordings(self):
        self.compare([self.simulate()], ALL)
        self.compare([self.simulate("run.raw")], ALL, orbits=None)
        self.compare([self.write("run.zmq", capture(*frames(1, 2)))], ALL)

    def test_folders_lists_and_packed_files(self):
        os.mkdir("folder")
        self.simulate("folder/part-{tf}.tf")
        self.compare(["folder"], ["clusters"])
        self.compare(["folder/part-1.tf", "folder/part-2.tf"], ["clusters"])
        for ending, packer in ("gz", gzip), ("xz", lzma):
            self.compare(
                [self.write(f"one.tf.{ending}", packer.compress(self.read("folder/part-2.tf")))], ["clusters"]
            )

    def test_results_as_input(self):
        self.simulate()
        for command, name, tables in (
            ("convert", "frame-2.digits", ("digits", "clusters")),
            ("cluster", "frame-2.clusters", OF_CLUSTERS),
            ("compress", "frame-2.comp", OF_CLUSTERS),
            ("compress", "frame-2.ctf", ("clusters", "triggers")),
            ("compress", "small.tf", ("clusters", "triggers")),
            ("seed", "frame-2.starts", ("starts",)),
            ("convert", "clusters.npy", ("clusters", "links")),
        ):
            self.tpcd(command, "run.tf", "-o", name, "--frame", 2)
            self.compare([name], tables)
        self.tpcd("convert", "run.tf", "-o", "digits.csv", "--table", "digits", "--rows", "0-9")
        self.compare(["digits.csv"], ("digits", "clusters"))

    @needs_vectors
    def test_root_files(self):
        self.compare([VECTORS / "ctf/o2_ctf_two.root"], ("clusters", "triggers"), orbits=None)

    def test_triggers(self):
        path = self.write("in.ctf", lzma.decompress((ROOT / "tests/vectors/triggers.ctf.xz").read_bytes()))
        self.assertGreater(len(tpcd.open(path)[0].triggers()), 0)
        self.compare([path], ["triggers"], orbits=None)

    def test_selections_positions_and_settings(self):
        self.tpcd("cluster", self.simulate(), "-o", "clusters.tf")
        selection = {"sectors": "21", "rows": "5-40,70", "time_bins": "100-599"}
        keywords = {"sectors": [21], "rows": [*np.arange(5, 41), 70], "time_bins": range(100, 600)}
        for name, table in [*itertools.product(["run.tf"], ALL[:4]), ("clusters.tf", "starts")]:
            expected = self.converted(
                [name], table, "--frame", 2, "--positions", *options_of(selection), seeding_t0=3.5
            )
            self.assertGreater(len(expected), 0)
            self.assert_same(
                getattr(tpcd.open(name).frame(2), table)(positions=True, t0=3.5, **keywords), expected
            )
        self.assert_same(
            tpcd.open("run.tf")[0].pads(sectors="A", rows=7, time_bins="100-599"),
            self.converted(
                ["run.tf"], "pads", "--frame", 1, "--sectors", 3, "--rows", 7, "--time-bins", "100-599"
            ),
        )
        self.tpcd("convert", "run.tf", "-o", "sum.npy", "--table", "pads", input_crus="30-39")
        self.assert_same(tpcd.open("run.tf", crus=range(30, 40)).pads(), np.load("sum.npy"))

        expected = self.converted(["run.tf"], "clusters", "--frame", 1, clustering_qmax_cutoff=20)
        first = tpcd.open("run.tf")[0]
        for name in "qmax_cutoff", "clustering_qmax_cutoff", "clustering.qmax_cutoff", "cfQMaxCutoff":
            self.assert_same(first.clusters(**{name: np.float32(20)}), expected)
        self.assertGreater(len(first.clusters()), len(expected))
        strict = tpcd.open("run.tf", qmax_cutoff=20, threads=1)[0]
        self.assert_same(strict.clusters(), expected)
        self.assert_same(strict.clusters(qmax_cutoff=None), first.clusters())

    def test_gains_from_memory(self):
        first = tpcd.open(self.simulate())[0]
        gains = np.random.default_rng(1).uniform(0.7, 1.3, 14560)
        np.save("gains.npy", gains)
        for meaning in "gains", "corrections":
            expected = self.converted(
                ["run.tf"],
                "clusters",
                "--frame",
                1,
                clustering_gain="gains.npy",
                clustering_gain_values=meaning,
            )
            self.assert_same(first.clusters(gain=gains, gain_values=meaning), expected)
            self.assert_same(first.clusters(gain="gains.npy", gain_values=meaning), expected)
        expected = first.clusters(gain=gains, gain_values="gains")
        self.assertNotEqual(expected.tobytes(), first.clusters().tobytes())
        pads = tpcd.geometry(0)
        self.assert_same(
            first.clusters(gain={"row": pads["row"], "pad": pads["pad"], "gain": gains}), expected
        )
        corrected = tpcd.open("run.tf", gain=gains)
        gains[:] = 1
        self.assert_same(corrected[0].clusters(), expected)

    def test_columns_of_python_objects_as_a_dataframe_has_them(self):
        first = tpcd.open(self.simulate())[0]
        plain = {"row": [5, 5], "pad": [20, 21], "dead": [1, 0]}
        objects = np.array(
            [(5, 20, "yes", "broken"), (5, 21, np.nan, None)], [(name, "O") for name in (*plain, "note")]
        )
        self.assert_same(first.clusters(gain=objects), first.clusters(gain=plain))
        self.assertNotEqual(first.clusters(gain=objects).tobytes(), first.clusters().tobytes())

    def test_from_arrays(self):
        run = tpcd.open(self.simulate())
        digits, clusters, links = (
            np.concatenate([getattr(one, name)(positions=True) for one in run])
            for name in ("digits", "clusters", "links")
        )
        self.assert_same(tpcd.cluster(digits[::-1], orbits=ORBITS, positions=True), clusters)
        self.assert_same(tpcd.seed(clusters, orbits=ORBITS, positions=True), links)
        one = tpcd.cluster({"sector": 3, "row": 5, "pad": [10, 11, 12], "time": 7, "charge": [20, 80, 20]})
        self.assertEqual(one[["sector", "row", "pad", "time", "qtot"]].tolist(), [(3, 5, 11, 7, 120)])
        self.assertEqual(len(tpcd.cluster(digits[:0])), 0)

        first = run[0].clusters()
        for flat, name in (False, "first.ctf"), (True, "first.comp"):
            self.tpcd("compress", "run.tf", "-o", name, "--frame", 1)
            packed = tpcd.compress(first, orbits=ORBITS, flat=flat)
            self.assertTrue(packed == self.read(name) == run[0].compress(flat=flat))
            columns = list(first.dtype.names[1:-1])
            self.assertEqual(tpcd.open(packed)[0].clusters()[columns].tolist(), first[columns].tolist())

    def test_simulate_and_write(self):
        gains = np.linspace(0.5, 1.5, 14560)
        np.save("gains.npy", gains)
        drill = {"gain": "gains.npy", "noisy_pads": "3:17:40", "hot_pads": "5:20", "dead_links": "31:4,212"}
        self.tpcd("simulate", "-o", "run.tf", *options_of(SIMULATION | drill), clustering_gain_values="gains")
        run = tpcd.simulate(
            **SIMULATION,
            orbits=ORBITS,
            gain=gains,
            noisy_pads={"sector": 3, "row": 17, "pad": 40},
            hot_pads=[(5, 20)],
            dead_links=[(31, 4), 212],
        )
        self.assertEqual(
            tpcd.simulate(sectors=0, orbits=1, dead_links=range(9))[0].digits()["row"].min(), 140
        )
        self.assertEqual(
            [(one.id, one.run, one.first_orbit, one.orbits) for one in run], [(1, 77, 0, 2), (2, 77, 2, 2)]
        )
        tpcd.write("pages.tf", run, "pages")
        self.assertTrue(self.read("pages.tf") == self.read("run.tf"))
        for command, product in ("compress", "ctf"), ("cluster", "clusters"):
            self.tpcd(command, "run.tf", "-o", f"{command}.tf", "--sectors", 3, clustering_qmax_cutoff=9)
            tpcd.write(f"{product}.tf", run, product, sectors=3, qmax_cutoff=9)
            self.assertTrue(self.read(f"{product}.tf") == self.read(f"{command}.tf"))

    def test_geometry(self):
        pads = tpcd.geometry()
        self.assertEqual(len(np.unique(pads[["cru", "fec", "channel"]])), 36 * 14560)
        digits = tpcd.open(self.simulate())[0].digits(sectors=21, positions=True)
        pads = pads[pads["sector"] == 21]
        self.assert_same(tpcd.geometry(21), pads)
        found = pads[np.searchsorted(pads["row"], digits["row"]) + digits["pad"]]
        for name in "row", "pad", "x", "y":
            np.testing.assert_array_equal(found[name], digits[name])

    def test_frames_by_place_and_id(self):
        self.tpcd("simulate", "-o", "other.tf", *options_of(SIMULATION | {"run": 78, "frames": 1}))
        run = tpcd.open([self.simulate(), "other.tf"])
        self.assertEqual(
            (len(run), list(run.ids), run[-1].run, run.frame(2).first_orbit), (3, [1, 2, 1], 78, 2)
        )
        self.assertEqual(run.frame(1, run=78).run, 78)
        self.assertRaisesRegex(tpcd.ArgumentError, "in the runs 77, 78", run.frame, 1)
        self.assertRaisesRegex(tpcd.ArgumentError, "no frame 9: the ids are from 1 to 2", run.frame, 9)
        self.assertRaises(IndexError, run.__getitem__, 3)
        self.assertEqual((run[0].holds, run[0].complete, run[0].faults), ("pages", True, {}))

    def test_arrays_and_frames_outlive_their_file(self):
        expected = self.converted([self.simulate()], "clusters", "--frame", 1)
        with tpcd.open("run.tf") as run:
            first = run[0]
        self.assertRaisesRegex(tpcd.Error, "closed", list, run)
        os.remove("run.tf")
        clusters = first.clusters()
        del run, first
        gc.collect()
        with open("/proc/self/maps") as maps:
            self.assertNotIn(str(self.folder), maps.read())
        tpcd.simulate(sectors=0, orbits=1)[0].clusters()
        self.assertTrue(clusters.flags.writeable)
        self.assert_same(clusters, expected)

    def test_a_large_table_keeps_its_memory_while_any_view_of_it_lives(self):
        first, second = tpcd.simulate(sectors=0, orbits=16, frames=2, rate=1000)
        digits = first.digits(positions=True)
        self.assertGreater(digits.nbytes, 32 << 20)
        address, expected, view = digits.ctypes.data, digits["charge"][::7].copy(), digits["charge"][::7]
        del digits
        other = second.digits(positions=True)
        np.testing.assert_array_equal(view, expected)
        del view
        again = second.digits(positions=True)
        self.assertEqual(again.ctypes.data, address)
        del first, second
        gc.collect()
        self.assert_same(again, other)
        self.assertTrue(again.flags.writeable)
