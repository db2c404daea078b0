target_sources(libtpcd PRIVATE census.c compressor.c flat.c flat_writer.c follower.c hit_map.c log2.c pruning.c
                               radix_sort.c rounding.c sector_plan.c track_coder.c track_finder.c track_model_tables.c)
