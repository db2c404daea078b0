target_sources(libtpcd PRIVATE collisions.c electronics.c simulator.c tracks.c)
