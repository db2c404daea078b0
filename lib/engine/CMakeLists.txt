target_sources(libtpcd PRIVATE assembly.c buffer_cache.c cluster_layout.c comparison.c decompression_stage.c engine.c frame_run.c
                               host_products.c probe.c processor.c result.c seeding_stage.c stage.c timed_run.c)
