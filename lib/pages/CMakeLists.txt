target_sources(libtpcd PRIVATE faults.c)
include(encoder.cmake OPTIONAL)
