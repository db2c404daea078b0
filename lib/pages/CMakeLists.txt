target_sources(libtpcd PRIVATE faults.c trigger.c)
include(encoder.cmake OPTIONAL)
