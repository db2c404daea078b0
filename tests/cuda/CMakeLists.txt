include(${PROJECT_SOURCE_DIR}/cuda/sources.cmake)

add_library(tpcd_cuda_emulated STATIC)
tpcd_emulate_cuda(tpcd_cuda_emulated ${tpcd_cuda_sources})
target_link_libraries(tpcd_cuda_emulated PUBLIC tpcd_packing)

add_executable(tpcd-emulated ${PROJECT_SOURCE_DIR}/cli/main.c ${PROJECT_SOURCE_DIR}/cuda/with_cuda.c)
target_link_libraries(tpcd-emulated PRIVATE tpcd_commands tpcd_cuda_emulated)
set_target_properties(tpcd-emulated PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(cuda_fixture STATIC fixture.c)
target_link_libraries(cuda_fixture PUBLIC test_inputs tpcd_cuda_emulated)
tpcd_find_tests(LINKS cuda_fixture tpcd_cuda_emulated PROGRAM tpcd-emulated)
tpcd_label(long cuda.bundle cuda.failures cuda.program cuda.refusals)
tpcd_label(repeat cuda.bundle cuda.refusals)
set_tests_properties(cuda.failures cuda.groups cuda.tasks PROPERTIES TIMEOUT 300) # a hang is one way for them to fail

# Some of the daemon's tests run again on the CUDA engine, with one CUDA stream and with four.
foreach(test builder/assembly builder/groups service/flow service/messages service/vectors)
  cmake_path(GET test PARENT_PATH folder)
  cmake_path(GET test FILENAME name)
  foreach(streams 1 4)
    tpcd_add_python_test(cuda.daemon.${name}.${streams} ../daemon/${folder}/test_${name}.py tpcd-emulated
                         "--backend cuda --set engine.streams=${streams} --set engine.near_gpu=false")
    tpcd_label(long cuda.daemon.${name}.${streams})
  endforeach()
endforeach()
tpcd_label(repeat cuda.daemon.assembly.1 cuda.daemon.assembly.4 cuda.daemon.groups.1 cuda.daemon.messages.1
                  cuda.daemon.vectors.1 cuda.daemon.vectors.4 cuda.daemon.flow.1)

# These tests are of the host's side, and the A10's small thread blocks are the quickest to emulate.
get_directory_property(tests TESTS)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT TPCD_EMULATOR=device=a10)
