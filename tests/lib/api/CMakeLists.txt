# The tests take their input from the processor's probe frame.
tpcd_find_tests(LINKS tpcd_shared tpcd_processor ZLIB::ZLIB LABELS threads)

# Built here too, so that the compiler's warnings and the linter reach it.
add_executable(example_find_clusters ${PROJECT_SOURCE_DIR}/docs/examples/find_clusters.c)
target_link_libraries(example_find_clusters PRIVATE tpcd::tpcd)
