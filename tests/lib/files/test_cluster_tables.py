"""Tables of clusters as input."""

import struct

from arrays import module
from harness import ProgramTest
from o2wire import COUNT_TABLE

HEADER = "sector,row,pad,time,sigma_pad,sigma_time,qmax,qtot,flags\n"
PLAIN = HEADER + "3,1,6.5,800.25,0.5,1.25,40,300,4\n"


class Clusters(ProgramTest):
    def payload(self, name):
        """The table's clusters as tpcd stores them, and the command's warnings."""
        done = self.tpcd("compress", name, "-o", "same.comp", "--quiet", compression_rounding="false")
        self.tpcd("decompress", "same.comp", "-o", "same.clusters")
        return self.read("same.clusters"), done.stderr

    def test_every_command_takes_a_table_as_it_takes_the_clusters(self):
        self.tpcd("simulate", "-o", "in.tf", "--sectors", "3,21", "--rate", 100, "--frames", 2, "--run", 7)
        self.tpcd("cluster", "in.tf", "-o", "clusters.tf")
        self.tpcd("convert", "clusters.tf", "-o", "in.npy", "--positions")
        self.tpcd("convert", "clusters.tf", "-o", "in.csv", "--table", "links")
        for command, output, *options in (
            ("compress", "{tf}.comp"),
            ("seed", "{tf}.starts"),
            ("convert", "{tf}.csv", "--sectors", 21, "--time-bins", "100-"),
        ):
            made = []
            for name in "clusters.tf", "in.npy", "in.csv":
                self.assertNotIn("warning", self.tpcd(command, name, "-o", output, *options).stderr)
                made.append([self.read(output.replace("{tf}", number)) for number in "12"])
            self.assertTrue(made[0] == made[1] == made[2], command)
        clusters = self.report("inspect", "clusters.tf")["clusters"]
        self.assertGreater(clusters, 1000)
        self.assertEqual(self.report("inspect", "in.csv")["clusters"], clusters)
        self.assertEqual(self.report("report", "in.npy")["clusters"], clusters)
        self.tpcd("diff", "in.npy", "clusters.tf")

    def test_values_are_rounded_to_their_steps(self):
        self.write("in.csv", HEADER + "21,0,65.999,7.3,0.51,7.96875,9.6,65535,255\n3,1,0,0,0,0,0,0,0\n")
        payload, warnings = self.payload("in.csv")
        counts = struct.unpack(f"<{36 * 152}I", payload[:COUNT_TABLE])
        self.assertEqual([divmod(line, 152) for line, count in enumerate(counts) if count], [(3, 1), (21, 0)])
        records = list(struct.iter_unpack("<IHBBHH", payload[COUNT_TABLE:]))
        self.assertEqual(records, [(0,) * 6, (255 << 24 | 467, 66 * 64 - 1, 255, 16, 10, 65535)])
        self.assertEqual(warnings, "")

    def test_each_pad_row_keeps_the_order_of_an_array(self):
        np = module("numpy")
        rows = [(3, 1, 5, 90, 1, 1), (2, 7, 5, 50, 2, 2), (3, 1, 5, 10, 3, 3)]
        np.save(self.folder / "in.npy", np.rec.fromrecords(rows, names="Sector,Row,Pad,Time,qMax,qTot"))
        warning = "no column is named 'sigma_pad' or 'sigma_time' or 'flags', so every cluster gets 0 there"
        self.assertIn(warning, self.tpcd("convert", "in.npy", "-o", "out.npy").stderr)
        self.assertEqual(np.load(self.folder / "out.npy")["qmax"].tolist(), [2, 1, 3])

    def test_a_table_without_rows_is_an_empty_frame(self):
        self.write("in.csv", HEADER)
        self.assertEqual(self.payload("in.csv"), (bytes(COUNT_TABLE), ""))

    def test_what_is_wrong_is_named_with_its_line(self):
        for old, new, cause in (
            ("6.5", "66", "line 2: row 1 has pads 0 to 65, not 66"),
            ("6.5", "-0.5", "line 2: pad is -0.5"),
            ("800.25", "262144", "line 2: time is 262144"),
            ("1.25", "8", "line 2: sigmatime is 8"),
            ("300", "65536", "line 2: qtot is 65536"),
            (",4\n", ",0.5\n", "line 2: flags is 0.5"),
            ("40", "", "line 2: qmax is empty"),
            ("qtot", "sum", "line 1: no column is named 'qtot'"),
            ("flags", "valid", "line 1: the column 'valid' may change which clusters are meant"),
        ):
            self.write("in.csv", PLAIN.replace(old, new))
            self.assertIn(f"in.csv: {cause}", self.refusal(1, "seed", "in.csv", "-o", "out"))

    def test_digits_and_clusters_are_told_apart(self):
        (self.folder / "both").mkdir()
        self.write("both/c.csv", PLAIN)
        self.write("both/d.csv", "sector,row,pad,time,charge\n3,0,5,20,12.5\n3,0,6,20,9\n")
        self.assertIn("holds clusters, not", self.refusal(1, "cluster", "both/c.csv", "-o", "out"))
        message = self.refusal(1, "inspect", "both/c.csv", "both/d.csv")
        self.assertIn("both/c.csv holds clusters and both/d.csv digits; give files of one kind", message)
        self.assertEqual(self.report("inspect", "both")["digits"], 2)
