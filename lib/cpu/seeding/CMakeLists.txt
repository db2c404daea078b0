target_sources(libtpcd PRIVATE seeder.c)
