add_library(engine_harness STATIC builders.c harness.c random_frames.c)
target_link_libraries(engine_harness PUBLIC test_support)

set(engine_suites agreement field_clustering field_decoding page_faults products)
foreach(suite ${engine_suites})
  add_library(${suite}_suite OBJECT ${suite}_test.c)
  target_link_libraries(${suite}_suite PUBLIC engine_harness)
endforeach()

# Links every suite with one choice of engines (harness.h), as the tests KIND.SUITE.
function(add_engine_suites kind choice)
  add_custom_target(${kind}_suites)
  add_library(${kind}_engines OBJECT ${choice})
  target_link_libraries(${kind}_engines PUBLIC engine_harness ${ARGN})
  foreach(suite ${engine_suites})
    add_executable(${kind}_${suite}_test)
    target_link_libraries(${kind}_${suite}_test PRIVATE ${suite}_suite ${kind}_engines)
    add_dependencies(${kind}_suites ${kind}_${suite}_test)
    add_test(NAME ${kind}.${suite} COMMAND ${kind}_${suite}_test)
    set_tests_properties(${kind}.${suite} PROPERTIES ENVIRONMENT TPCD_VECTORS=${TPCD_VECTORS} TIMEOUT 900
                                                     SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

add_engine_suites(cpu host_engines.c)
add_engine_suites(emulated emulated_engines.c tpcd_cuda_emulated)
if(TARGET tpcd_cuda)
  add_engine_suites(gpu gpu_engines.c tpcd_cuda)
endif()
