target_sources(libtpcd PRIVATE block_index.c frame.c frame_index.c tally.c)
