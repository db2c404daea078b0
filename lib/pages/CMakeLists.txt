target_sources(libtpcd PRIVATE faults.c)
