target_sources(libtpcd PRIVATE decompressor.c)
