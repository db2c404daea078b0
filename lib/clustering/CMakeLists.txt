target_sources(libtpcd PRIVATE settings.c)
