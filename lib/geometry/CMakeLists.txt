target_sources(libtpcd PRIVATE geometry.c pad_map.c)
