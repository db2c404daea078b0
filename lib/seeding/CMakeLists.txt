target_sources(libtpcd PRIVATE seeding.c)
