tpcd_find_tests(LINKS engine_harness LABELS threads)
target_sources(seeding_run_search_test PRIVATE ../../engine/host_engines.c)
target_include_directories(seeding_run_search_test PRIVATE ../../engine)
