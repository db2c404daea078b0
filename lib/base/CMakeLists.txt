target_sources(libtpcd PRIVATE allocator.c array.c error.c pool.c thread.c)
