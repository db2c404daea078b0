target_sources(libtpcd PRIVATE decoder.c engine.c finder.c)
