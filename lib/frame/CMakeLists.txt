target_sources(libtpcd PRIVATE frame.c)
