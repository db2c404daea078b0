file(GLOB random_inputs CONFIGURE_DEPENDS random_*.c)
add_library(engine_harness STATIC harness.c ${random_inputs})
target_link_libraries(engine_harness PUBLIC test_inputs)

# All suites go into one program, so that a bundle for a GPU machine holds the engine only once.
file(GLOB engine_suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
add_library(engine_suites OBJECT suites.c ${engine_suites})
target_link_libraries(engine_suites PUBLIC engine_harness)
list(TRANSFORM engine_suites REPLACE "_test\\.c$" "")
list(TRANSFORM engine_suites REPLACE ".+" "X(\\0)" OUTPUT_VARIABLE suite_list)
list(JOIN suite_list "" suite_list)
file(CONFIGURE OUTPUT suite_list.h CONTENT "#define ENGINE_SUITES(X) ${suite_list}\n")
target_include_directories(engine_suites PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Links them with one choice of engines (harness.h), as the tests lib.engine.KIND.SUITE.
function(add_engine_suites kind choice)
  add_executable(${kind}_suites ${choice})
  target_link_libraries(${kind}_suites PRIVATE engine_suites ${ARGN})
  foreach(suite ${engine_suites})
    tpcd_add_test(lib.engine.${kind}.${suite} ${kind}_suites ${kind}_suites ${suite})
    set_tests_properties(lib.engine.${kind}.${suite} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

add_engine_suites(cpu host_engines.c)
tpcd_label(threads lib.engine.cpu.agreement lib.engine.cpu.decompression lib.engine.cpu.seeding)
if(TPCD_SANITIZE STREQUAL thread) # the daemon's tests start the same threads
  tpcd_label(repeat lib.engine.cpu.agreement lib.engine.cpu.decompression)
endif()

add_engine_suites(emulated emulated_engines.c tpcd_cuda_emulated)
tpcd_label(long lib.engine.emulated.agreement lib.engine.emulated.field_clustering lib.engine.emulated.products
                lib.engine.emulated.seeding)
tpcd_label(repeat lib.engine.emulated.field_clustering lib.engine.emulated.shortcuts)
# The other suites have 3 streams and the largest groups.
set_property(TEST lib.engine.emulated.field_decoding lib.engine.emulated.seeding APPEND PROPERTY
             ENVIRONMENT TPCD_STREAMS=1 TPCD_GROUP_BYTES=1)
set_property(TEST lib.engine.emulated.products lib.engine.emulated.decompression APPEND PROPERTY
             ENVIRONMENT TPCD_STREAMS=8 TPCD_GROUP_BYTES=100000)

if(TARGET tpcd_cuda)
  add_engine_suites(gpu gpu_engines.c tpcd_cuda)
endif()
