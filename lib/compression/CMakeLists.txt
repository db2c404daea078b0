target_sources(libtpcd PRIVATE flat.c track_model_tables.c)
include(compressor.cmake)
