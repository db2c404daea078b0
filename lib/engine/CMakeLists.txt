target_sources(libtpcd PRIVATE assembly.c buffer_cache.c engine.c frame_run.c probe.c processor.c result.c timed_run.c)
