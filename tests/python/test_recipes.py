"""Runs the recipes as they are printed, and checks what each finds."""

from arrays import module
from package import PackageTest, blocks_of


class Recipes(PackageTest):
    def follow(self, number, then):
        module("matplotlib")
        blocks = [code for _, code in blocks_of("recipes.md")]
        self.assertEqual(len(blocks), 5)
        return self.python(blocks[0] + blocks[number] + then)

    def test_the_calibration_recovers_the_gains_without_a_file(self):
        correlation, share = map(
            float, self.follow(1, "print(correlation, np.isfinite(measured).mean())").split()
        )
        self.assertGreater(correlation, 0.9)
        self.assertGreater(share, 0.9)
        self.assertEqual(self.files(), ["recipe-gain.png"])
        self.assert_drawn("recipe-gain.png")

    def test_each_threshold_gives_fewer_clusters(self):
        counts = list(map(int, self.follow(2, "print(*counts)").split()))
        self.assertEqual(counts, sorted(set(counts), reverse=True))
        self.assert_drawn("recipe-threshold.png")

    def test_the_hot_pad_is_found_and_silenced(self):
        self.assertEqual(self.follow(3, "print(hot.tolist(), table['hot'].sum())"), "[(3, 17, 40)] 0\n")
        self.assert_drawn("recipe-hot-pad.png")

    def test_a_stored_run_is_smaller_than_its_clusters(self):
        clusters = int(self.follow(4, "print(sum(len(frame.clusters()) for frame in run))"))
        self.assertLess(len(self.read("stored.tf")), 9 * clusters)
