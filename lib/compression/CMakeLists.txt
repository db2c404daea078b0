target_sources(libtpcd PRIVATE flat.c)
include(compressor.cmake)
