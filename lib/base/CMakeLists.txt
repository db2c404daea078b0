target_sources(libtpcd PRIVATE array.c error.c pool.c thread.c)
