target_sources(libtpcd PRIVATE census.c compressor.c flat_writer.c rounding.c sector_plan.c)
