"""The stats and the published frames of a real daemon."""

import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import zmq
from harness import ORBITS, PATIENCE, damaged, frame, frames, wait_until
from o2wire import dpl, end_of_stream
from package import PackageTest, tpcd


class Daemon(PackageTest):
    def serve_and_connect(self, **settings):
        daemon = self.serve(**settings)
        return daemon, tpcd.Daemon(daemon.settings["stats_address"], timeout=PATIENCE)

    def test_frames_come_as_they_were_published_until_the_run_ends(self):
        daemon, client = self.serve_and_connect(
            output_products="clusters,digits,triggers,status", clustering_qmax_cutoff=200
        )
        sent = [frame(1), damaged(2)[0]]
        daemon.send(*map(dpl, sent), end_of_stream())
        with self.assertWarnsRegex(tpcd.DataWarning, "frame 2: .*incomplete"):
            first, second = client.frames(timeout=PATIENCE)
        self.assertEqual(
            (first.id, first.run, first.first_orbit, first.orbits), (1, sent[0].run, 1000, ORBITS)
        )
        self.assertEqual((first.complete, second.complete, second.faults), (True, False, {"magic": 1}))

        local = tpcd.open(b"".join(sent[0].pages), orbits=ORBITS)[0]
        self.assertLess(len(first.clusters()), len(local.clusters()))
        for table, expected in (
            (first.clusters(), local.clusters(qmax_cutoff=200)),
            (pickle.loads(pickle.dumps(first)).digits(), local.digits()),
        ):
            expected["run"] = first.run
            self.assert_same(table, expected)
        self.assertRaisesRegex(tpcd.ArgumentError, "no clusters are found", first.clusters, qmax_cutoff=5)
        self.assertEqual(client.stats()["frames"]["published"], 2)

    def test_a_subscriber_gets_copies_and_no_guess_of_completeness(self):
        daemon, client = self.serve_and_connect(output_socket="pub", output_products="compressed")
        self.socket(zmq.SUB, daemon.outputs[0])
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(next, client.frames(timeout=PATIENCE))
            numbers = itertools.count(1)  # a subscriber misses what is published before it has joined
            wait_until(lambda: daemon.send(dpl(frame(next(numbers)))) or waiting.done())
        published = waiting.result()
        self.assertEqual((len(published.clusters()), published.orbits), (32, ORBITS))
        self.assertRaisesRegex(tpcd.Error, "add status", lambda: published.complete)
        self.assertRaisesRegex(tpcd.ArgumentError, "no triggers", published.triggers)

    def test_it_takes_no_frames_from_a_consumer(self):
        daemon, client = self.serve_and_connect()
        daemon.send(*frames(1, 1))
        daemon.expect(1)
        wait_until(lambda: client.stats()["peers"]["output"][0]["connected"])
        self.assertRaisesRegex(tpcd.Error, "has a consumer", next, client.frames())

    def test_the_loop_ends_when_the_daemon_has_stopped(self):
        daemon, client = self.serve_and_connect()
        daemon.send(*frames(1, 1))
        published = client.frames(timeout=PATIENCE)
        next(published)
        daemon.stop()
        client.timeout = 0.01
        self.assertRaisesRegex(TimeoutError, "no answer", next, published)

    def test_silence_and_a_wrong_address(self):
        _, client = self.serve_and_connect()
        self.assertRaisesRegex(TimeoutError, "published nothing", next, client.frames(timeout=0.01))
        self.assertRaisesRegex(TimeoutError, "no answer", tpcd.Daemon(self.ipc("none"), timeout=0.01).stats)
        self.assertRaisesRegex(tpcd.ArgumentError, "cannot connect", tpcd.Daemon("nowhere").stats)
