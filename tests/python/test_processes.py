"""Threads, Ctrl-C, and the workers of multiprocessing."""

import os
import pickle
from concurrent.futures import ThreadPoolExecutor

from package import PackageTest, tpcd


class Processes(PackageTest):
    def setUp(self):
        super().setUp()
        tpcd.write("run.tf", tpcd.simulate(sectors=0, orbits=2, rate=100, frames=3), "pages")

    def test_threads_share_a_run(self):
        run = tpcd.open("run.tf")
        jobs = [(place, cutoff) for place in range(3) for cutoff in range(3, 30, 4)]
        with ThreadPoolExecutor(4) as pool:
            tables = list(pool.map(lambda job: run[job[0]].clusters(qmax_cutoff=job[1]), jobs))
        for (place, cutoff), table in zip(jobs, tables, strict=True):
            self.assert_same(table, run[place].clusters(qmax_cutoff=cutoff))

    def test_python_runs_and_ctrl_c_works_while_the_library_is_busy(self):
        """The library reads a pipe that never ends, so only a released GIL lets the other thread run."""
        printed = self.python("""
            import os, signal, threading, tpcd
            signal.signal(signal.SIGINT, signal.default_int_handler)
            os.mkfifo("pipe")

            def interrupt():
                global writer
                writer = open("pipe", "wb")
                writer.write(bytes(1 << 20))
                writer.flush()
                os.kill(os.getpid(), signal.SIGINT)

            threading.Thread(target=interrupt).start()
            try:
                tpcd.open("pipe")
            except KeyboardInterrupt:
                print(len(tpcd.open("run.tf")[0].clusters()))
        """)
        self.assertEqual(int(printed), len(tpcd.open("run.tf")[0].clusters()))

    def test_workers(self):
        self.write(
            "work.py",
            """if True:
            import multiprocessing, tpcd

            def count(frame):
                return len(frame.clusters())

            def count_inherited(place):
                return count(frames[place]), count(run[place])

            def fail(frame):
                frame.clusters(qmax_cutof=1)

            def main():
                global run, frames
                run = tpcd.open("run.tf", qmax_cutoff=9)
                frames = list(run)
                simulated = tpcd.simulate(sectors=0, orbits=2, rate=100, frames=3, qmax_cutoff=9)
                counts = list(map(count, frames))  # so the engine's threads exist before the fork
                for method in "fork", "spawn":
                    with multiprocessing.get_context(method).Pool(2) as pool:
                        assert pool.map(count, run) == pool.map(count, simulated) == counts
                        if method == "fork":
                            assert pool.map(count_inherited, range(3)) == list(zip(counts, counts))
                        try:
                            pool.map(fail, run)
                        except tpcd.ArgumentError:
                            print(method, end=" ")
                assert list(map(count, frames)) == counts and min(counts) > 0
            """,
        )
        self.assertEqual(self.python("import work; work.main()"), "fork spawn ")

    def test_a_pickled_frame_is_the_same_frame_or_fails_when_it_is_used(self):
        os.mkdir("folder")
        os.link("run.tf", "folder/run.tf")
        for name, path in ("run.tf", "run.tf"), ("folder", "folder/run.tf"):
            original = tpcd.open(name)[1]
            self.write("folder/notes.txt", name)
            self.assert_same(pickle.loads(pickle.dumps(original)).clusters(), original.clusters())

            sent = pickle.dumps(tpcd.open(name)[1])
            tpcd.write(
                path, tpcd.simulate(sectors=0, orbits=2, rate=100, frames=3, seed=2), "pages", force=True
            )
            self.assertRaisesRegex(tpcd.FileError, "changed after", pickle.loads(sent).clusters)
            os.remove(path)
            copy = pickle.loads(sent)
            self.assertEqual((copy.id, copy.holds), (2, "pages"))
            self.assertRaises(tpcd.FileError, copy.clusters)

    def test_a_worker_opens_a_run_once(self):
        tasks = [pickle.dumps(frame) for frame in tpcd.open("run.tf")]
        pickle.loads(tasks[0]).clusters()
        os.remove("run.tf")
        self.assertGreater(len(pickle.loads(tasks[1]).clusters()), 0)

    def test_a_child_refuses_a_run_that_was_in_use(self):
        printed = self.python("""
            import os, sys, tpcd
            run = tpcd.open("run.tf")
            run[0].clusters()
            run._reader.lock.acquire()  # as another thread has it while it loads a frame
            if os.fork() == 0:
                try:
                    run[0]
                except tpcd.Error as error:
                    print(error)
                del run
                sys.exit()
            assert os.wait()[1] == 0
        """)
        self.assertIn("forked while another thread read this run", printed)
