target_sources(libtpcd PRIVATE decoder.c decompressor.c engine.c finder.c seeder.c)
