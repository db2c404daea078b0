"""O2's --configKeyValues."""

import json

from harness import ProgramTest, sample_digits

# As a workflow script builds it, from pieces that may be empty.
PRODUCTION = r"""
 ;NameConf.mDirGRP=/tmp/a b;;keyval.output_dir=/dev/null; GPU_global.deviceType=CUDA ;\
GPU_proc.RTCprependCommand=/usr/bin/env TMPDIR=/tmp;GPU_rec_tpc.cfQMaxCutoff = 7 ;GPU_QA.recThreshold=1
GPU_rec_tpc.cfEdgeTwoPads=1;GPU_rec_tpc.zsThreshold=0.0;GPU_proc.tpcSingleSector=-1;GPU_global.gainCalibFile=;
GPU_proc.overrideClusterizerFragmentLen=-1;GPU_proc.tpcApplyDebugClusterFilter=false;HBFUtils.nHBFPerTF=128;;
"""


class O2Keys(ProgramTest):
    def configured(self, *arguments):
        done = self.tpcd("config", "--json", *arguments, frame_orbits=None)
        return json.loads(done.stdout), done.stderr

    def test_a_real_string_sets_what_concerns_tpcd_and_lists_the_rest(self):
        expected, _ = self.configured()
        expected["clustering"].update(qmax_cutoff=7, edge_rule="two_pads")
        expected["frame"]["orbits"] = 128
        found, log = self.configured("--configKeyValues", PRODUCTION)
        self.assertEqual(found, expected)
        ignored = (
            "NameConf.mDirGRP, keyval.output_dir, GPU_global.deviceType, GPU_proc.RTCprependCommand, "
            "GPU_QA.recThreshold"
        )
        self.assertEqual(log, f"tpcd: --configKeyValues: ignored, as they do not concern tpcd: {ignored}\n")
        self.assertEqual(self.configured("--configKeyValues", PRODUCTION, "-q")[1], "")
        self.assertEqual(self.configured("--configKeyValues", ""), self.configured())

    def test_it_reaches_the_clusters(self):
        self.write("in.digits", sample_digits(0))
        words = ("cluster", "in.digits", "-o", "out.clusters")
        counts = [
            self.report(*words, *more)["clusters"]
            for more in (
                ["--configKeyValues=GPU_rec_tpc.cfQMaxCutoff=200;"],
                ["--set", "clustering.qmax_cutoff=200"],
                [],
            )
        ]
        self.assertEqual(counts[0], counts[1])
        self.assertLess(counts[0], counts[2])

    def test_the_last_value_wins_but_for_the_switch_of_the_noise_test(self):
        keys = "GPU_proc.disableTPCNoisyPadFilter=1;maxConsecTimeBinAboveThreshold=9;cfQTotCutoff=8"
        found = self.configured("--set", "cfQTotCutoff=6", "--configKeyValues", keys)[0]["clustering"]
        self.assertEqual((found["qtot_cutoff"], found["noisy_run"], found["noisy_per_mille"]), (8, 0, 0))

    def test_what_matters_only_at_times_gets_a_warning(self):
        log = self.configured("-q", "--configKeyValues", "GPU_rec_tpc.zsThreshold=3")[1]
        self.assertRegex(log, "warning: .*zsThreshold=3 has no effect here; O2 drops input digits")

    def test_nothing_that_would_change_the_clusters_passes(self):
        for keys, words in (
            ("GPU_rec_tpc.cfQMaxCutof=3", "the nearest is 'GPU_rec_tpc.cfQMaxCutoff'"),
            ("GPU_rec_tcp.cfQMaxCutoff=3", "the nearest is 'GPU_rec_tpc.cfQMaxCutoff'"),
            ("GPU_rec.tpc.QMaxCutoff=3", "the nearest is 'GPU_rec_tpc.cfQMaxCutoff'"),
            ("GPU_proc.disableTPCNoisyPadsFilter=1", "the nearest is 'GPU_proc.disableTPCNoisyPadFilter'"),
            ("GPU_proc.disableTPCNoisyPadFilter=maybe", "true or false"),
            ("clustering.banana=1", "unknown setting"),
            ("GPU_rec_tpc.cfSomethingNew=1", "cannot follow"),
            ("GPU_proc.tpcSingleSector=3", "cannot follow"),
            ("GPU_global.gainCalibFile=gain.root", "clustering.gain"),
            ("GPU_proc.tpcApplyCFCutsAtDecoding=true", "cannot follow"),
            ("GPU_rec_tpc.cfQMaxCutoff=300", "GPU_rec_tpc.cfQMaxCutoff: '300' is not valid"),
            ("GPU_rec_tpc.cfQMaxCutoff", "is not KEY=VALUE"),
            ("A.b=1,GPU_rec_tpc.cfQMaxCutoff=3", "put only ';' between them"),
            ("A.b=1 GPU_rec_tpc.cfQMaxCutoff=3", "put only ';' between them"),
        ):
            with self.subTest(keys=keys):
                message = self.refusal(2, "config", "--configKeyValues", f"GPU_proc.debugLevel=0;{keys};")
                self.assertIn("--configKeyValues: ", message)
                self.assertIn(words, message)
        self.assertIn("--configKeyValues", self.refusal(2, "config", "--set", "GPU_proc.a=1;GPU_proc.b=2"))
