target_sources(libtpcd PRIVATE compressor.c)
