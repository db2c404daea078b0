# The reference engine seeds the scenes, and decompresses the results.
add_library(compression_scenes STATIC scenes.c)
target_link_libraries(compression_scenes PUBLIC test_support tpcd_reference tpcd_cpu)

tpcd_find_tests(LINKS compression_scenes)
target_link_options(compression_memory_test PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=reallocarray)
