"""Wrong arguments and damaged data raise or warn, and the interpreter lives on."""

import contextlib
import os
import pickle
import random
import warnings

from harness import ORBITS, damaged, frame
from package import PackageTest, np, tpcd

DIGIT = {"sector": 3, "row": 5, "pad": 10, "time": 7, "charge": 50.0}


class Mistakes(PackageTest):
    def setUp(self):
        super().setUp()
        self.write("in.raw", b"".join(frame(1).pages + frame(2).pages))
        self.frames = tpcd.open("in.raw", orbits=ORBITS)
        self.first = self.frames[0]

    def test_settings(self):
        for keywords, words in (
            ({"qmax_cutof": 5}, "the nearest is 'clustering.qmax_cutoff'"),
            ({"qmax_cutof": None}, "the nearest is 'clustering.qmax_cutoff'"),
            ({"clustering_qmax_cutof": 5}, "the nearest is 'clustering.qmax_cutoff'"),
            ({"qmax_cutoff": 256}, "0 to 255"),
            ({"qmax_cutoff": 2.5}, "0 to 255"),
            ({"qmax_cutoff": "5\0"}, "zero character"),
            ({"time_shift": 1}, "clustering_time_shift or decompression_time_shift"),
            ({"input_address": "x"}, "not of the library"),
            ({"search_area": 2}, "nothing is seeded"),
            ({"orbits": 4}, "where the run is opened"),
            ({"sectors": 36}, "from 0 to 35"),
            ({"time_bins": (100, 500)}, "two numbers or a range"),
            ({"sectors": []}, "not valid"),
            ({"gain": np.ones(100)}, "must have the shape"),
            ({"gain": np.full(14560, -1.0)}, "row 0, pad 0"),
            ({"gain": "absent.csv"}, "cannot read .*/absent.csv"),
            ({"qmax_cutoff": 5, "clustering_qmax_cutoff": 6}, "given twice"),
            ({"sector": 3}, "the nearest is 'sectors'"),
        ):
            with self.subTest(keywords), self.assertRaisesRegex(tpcd.ArgumentError, words):
                self.first.clusters(**keywords)
        with self.assertRaisesRegex(tpcd.EngineError, "cuda"):
            self.first.clusters(backend="cuda", device=255)
        with self.assertRaisesRegex(tpcd.LimitError, "frame 1: .*limits.output_bytes"):
            self.first.clusters(output_bytes=1000)
        with self.assertWarnsRegex(tpcd.DataWarning, "gain of 0"):
            self.first.clusters(gain=np.zeros(14560))
        with self.assertWarnsRegex(tpcd.DataWarning, "matches nothing: the data have sectors 3,21"):
            self.assertEqual(len(self.first.clusters(sectors=4)), 0)
        for keywords in {"collisions": "ep"}, {"frames": 0}, {"hot_pads": [(3, 0, 100)]}, {"sed": 1}:
            self.assertRaises(tpcd.ArgumentError, tpcd.simulate, **keywords)
        with self.assertWarnsRegex(tpcd.DataWarning, "not simulated"):
            tpcd.simulate(sectors=0, orbits=1, rate=1, hot_pads=[(3, 0, 0)])[0]
        self.assertRaisesRegex(tpcd.ArgumentError, "give a list", tpcd.simulate, dead_links=(31, 4))
        self.assertRaisesRegex(tpcd.ArgumentError, "does not take sectors", tpcd.open, "in.raw", sectors=3)

    def test_what_the_input_cannot_give(self):
        packed = self.first.compress(flat=True)
        self.assertRaisesRegex(tpcd.ArgumentError, "holds compressed clusters", tpcd.open(packed)[0].digits)
        self.assertRaisesRegex(tpcd.ArgumentError, "no triggers", tpcd.open(packed)[0].triggers)
        self.assertRaisesRegex(
            tpcd.ArgumentError, "no clusters are found", tpcd.open(packed, qmax_cutoff=9)[0].clusters
        )

    def test_arrays(self):
        for table, words in (
            (np.zeros((4, 5)), "no named columns"),
            ([1, 2, 3], "no named columns"),
            (np.zeros(3, [(name, "c8") for name in DIGIT]), "must hold integers or floats"),
            (DIGIT | {"pad": [10, object()]}, "the column 'pad' must hold numbers"),
            (DIGIT | {"pad": [10], "time": [7, 8]}, "pad has 1, time has 2"),
            (np.ma.zeros(3, [(name, "f4") for name in DIGIT]), "mask"),
            (DIGIT | {"pad": np.ma.array([10, 11], mask=[0, 1])}, "mask"),
            ({"sector": 3, "row": 5, "pad": 10, "charge": 5}, "no column is named 'time'"),
            (DIGIT | {"pad": [10, 100]}, "entry 1: .*pad"),
            (DIGIT | {"row": 152}, "row is 152"),
            (DIGIT | {"sector": -1}, "sector is -1"),
            (DIGIT | {"pad": 1.5}, "whole number"),
            (DIGIT | {"charge": np.nan}, "NaN"),
        ):
            with self.subTest(words), self.assertRaisesRegex(tpcd.DataError, words):
                tpcd.cluster(table)
        both = np.concatenate([one.clusters() for one in self.frames])
        self.assertRaisesRegex(tpcd.ArgumentError, "2 frames", tpcd.compress, both)
        self.assertRaises(TypeError, tpcd.open, 5)
        self.assertRaisesRegex(TypeError, "not a str", tpcd.cluster, "in.raw")
        with open("in.raw", "rb") as file:
            self.assertRaisesRegex(TypeError, "no open file", tpcd.open, file)

    def test_errors_have_the_commands_message(self):
        self.write("text.tf", "nothing of the TPC")
        os.mkdir("empty")
        for name in "absent.tf", "text.tf", "empty":
            with self.assertRaises(tpcd.FileError) as caught:
                tpcd.open(name)
            self.assertEqual(
                f"tpcd: error: {caught.exception}", self.refusal(1, "convert", name, "-o", "x.npy")
            )

    def test_faults_are_warnings_at_the_callers_line(self):
        self.write("bad.raw", b"".join(damaged(1)[0].pages + frame(2).pages))
        first, second = tpcd.open("bad.raw", orbits=ORBITS)
        with self.assertWarnsRegex(tpcd.DataWarning, "bad.raw: frame 1: 1 'magic' fault at CRU") as caught:
            self.assertGreater(len(first.clusters()), 0)
        self.assertEqual(caught.filename, __file__)
        self.assertEqual((first.complete, first.faults, second.complete), (False, {"magic": 1}, True))
        self.assertRaises(tpcd.DataWarning, first.clusters)
        with self.assertWarnsRegex(tpcd.DataWarning, "expects pages from CRU 0"):
            self.assertFalse(tpcd.open("in.raw", orbits=ORBITS, crus=[0, 30])[0].complete)

        with self.assertWarns(tpcd.DataWarning):
            tpcd.write("small.tf", [first, second])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.assertEqual([one.complete for one in tpcd.open("small.tf")], [False, True])

    def test_damage_is_warned_of_in_every_pass(self):
        tpcd.write("whole.tf", self.frames, "pages")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            run = tpcd.open(self.write("cut.tf", self.read("whole.tf")[:-100]))
            self.assertEqual([one.complete for one in run], [True, False])
        for use in list, tpcd.Run.pads, lambda frames: tpcd.write("copy.tf", frames, "pages"):
            self.assertRaisesRegex(tpcd.DataWarning, "cut.tf: frame 2 is incomplete", use, run)

    def test_a_field_that_changes_within_a_run_is_warned_of(self):
        os.mkdir("run")
        for number, bz in enumerate((5, 5, 2), 1):
            self.write(f"run/run7_tf{number}.ctf", self.first.compress(compression_bz=bz))
        run = tpcd.open("run")
        self.assertEqual(len(run[0].clusters()), len(run[1].clusters()))
        self.assertRaisesRegex(tpcd.DataWarning, "frame 3 states a field of 2 kG .* 5 kG", run[2].clusters)
        self.assertIn(
            "frame 3 states", self.tpcd("decompress", "run", "-o", os.devnull, "--strict", status=3).stderr
        )

    def test_a_file_that_changes_is_not_touched(self):
        os.truncate("in.raw", 0)
        for use in (
            self.first.clusters,
            self.first.digits,
            lambda: self.frames[1],
            lambda: tpcd.write("x.tf", self.first, "pages"),
        ):
            self.assertRaisesRegex(tpcd.FileError, "in.raw changed", use)

    def test_a_run_never_takes_a_later_version_of_its_gain_map(self):
        self.write("gain.csv", "row,pad,gain\n5,10,1.5\n")
        first = tpcd.open("in.raw", orbits=ORBITS, gain="gain.csv")[0]
        sent = pickle.dumps(tpcd.simulate(sectors=0, orbits=1, rate=1, gain="gain.csv")[0])
        os.mkdir("other")
        os.chdir("other")
        expected = first.clusters()
        pickle.loads(sent).digits()
        self.write("gain.csv", "row,pad,gain\n5,10,0.75\n")
        self.assert_same(first.clusters(), expected)
        self.assertRaisesRegex(tpcd.FileError, "gain.csv changed", first.clusters, qmax_cutoff=3)
        self.assertRaisesRegex(tpcd.FileError, "gain.csv changed", pickle.loads(sent).digits)

    def test_a_file_is_watched_from_another_folder_and_under_another_name(self):
        self.write("moved.raw", self.read("in.raw"))
        moved = tpcd.open("moved.raw", orbits=ORBITS)
        os.mkdir("other")
        os.chdir("other")
        os.rename("../moved.raw", "moved.raw")
        self.assertGreater(len(moved[0].clusters()), 0)
        os.truncate("moved.raw", 0)
        self.assertRaisesRegex(tpcd.FileError, "moved.raw changed", moved.__getitem__, 1)
        with open("../in.raw", "ab") as longer:
            longer.write(b"more")
        self.assertRaisesRegex(tpcd.FileError, "in.raw changed", self.first.clusters)

    def test_a_file_may_be_cut_short_during_a_call(self):
        printed = self.python("""
            import os, threading, tpcd
            simulated = tpcd.simulate(sectors=0, orbits=4, rate=500)[0]
            for product, use in (
                ("pages", tpcd.Frame.clusters),
                ("pages", lambda frame: tpcd.write("copy.tf", frame, "pages", force=True)),
                ("clusters", lambda frame: frame.links(sectors=0)),
                ("ctf", tpcd.Frame.clusters),
            ):
                tpcd.write("run.tf", simulated, product, force=True)
                frame = tpcd.open("run.tf")[0]
                use(frame)
                threading.Timer(0.005, os.truncate, ["run.tf", 0]).start()
                try:
                    while True:
                        use(frame)
                except tpcd.FileError as error:
                    print(str(error).split()[0])
        """)
        self.assertEqual(printed.split(), ["run.tf"] * 4)

    def test_random_damage(self):
        chance, outcomes = random.Random(17), set()
        sound = {"in.ctf": self.first.compress(), "in.comp": self.first.compress(flat=True)}
        for product in "pages", "clusters", "ctf":
            tpcd.write(f"{product}.tf", self.frames, product)
            sound[f"{product}.tf"] = self.read(f"{product}.tf")
        np.save("in.npy", self.first.clusters())
        sound |= {name: self.read(name) for name in ("in.npy", "in.raw")}
        for name, content in sound.items():
            for attempt in range(12):
                bad = bytearray(content[: chance.randrange(len(content))] if attempt % 3 == 0 else content)
                for _ in range(4 if bad and attempt % 3 else 0):
                    bad[chance.randrange(min(len(bad), 600) if attempt % 2 else len(bad))] = chance.randrange(
                        256
                    )
                with warnings.catch_warnings(record=True) as warned, contextlib.suppress(tpcd.Error):
                    warnings.simplefilter("always")
                    said = "raised"
                    for one in tpcd.open(self.write(f"bad{attempt}-{name}", bad)):
                        _ = one.complete, one.links()
                    said = "warned" if warned else "passed"
                outcomes.add(said)
        self.assertLessEqual({"raised", "warned"}, outcomes)

    def test_writing_protects_files_and_leaves_no_part(self):
        tpcd.write("pages.tf", self.frames, "pages")
        tpcd.write("small.tf", self.frames)
        tpcd.write("small.tf", self.first)
        before = {name: self.read(name) for name in self.files()}

        def interrupted():
            yield self.first
            raise KeyboardInterrupt

        self.assertRaisesRegex(tpcd.FileError, "force=True", tpcd.write, "pages.tf", self.frames)
        self.assertRaisesRegex(tpcd.FileError, "is an input", tpcd.write, "small.tf", tpcd.open("small.tf"))
        self.assertRaisesRegex(tpcd.FileError, "cannot write", tpcd.write, "absent/new.tf", self.frames)
        self.assertRaisesRegex(tpcd.ArgumentError, "end in .tf", tpcd.write, "new.npy", self.frames)
        self.assertRaisesRegex(tpcd.ArgumentError, "one file", tpcd.write, "new-{tf}.tf", self.frames)
        self.assertRaisesRegex(tpcd.ArgumentError, "no frame", tpcd.write, "new.tf", [])
        self.assertRaisesRegex(
            tpcd.ArgumentError, "not pages", tpcd.write, "new.tf", tpcd.open("small.tf"), "pages"
        )
        self.assertRaises(KeyboardInterrupt, tpcd.write, "small.tf", interrupted())
        self.assertEqual({name: self.read(name) for name in self.files()}, before)
        tpcd.write("pages.tf", self.frames, force=True)
        self.assertEqual(tpcd.open("pages.tf")[0].holds, "ctf")
