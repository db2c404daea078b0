target_sources(libtpcd PRIVATE block_index.c cluster_payloads.c digit_runs.c frame.c frame_index.c tally.c)
