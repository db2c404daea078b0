set(targets pages messages files compressed ctf root clusters digits settings tables builder)
list(TRANSFORM targets APPEND .c OUTPUT_VARIABLE target_sources)
add_executable(tpcd-fuzz checks.c input.c main.c parts_as_files.c samples.c ${target_sources})
target_link_libraries(tpcd-fuzz PRIVATE test_ctfs test_inputs tpcd_builder tpcd_invocation)
target_link_options(tpcd-fuzz PRIVATE LINKER:--wrap=input_file_open)

if(CMAKE_BUILD_TYPE STREQUAL "Fuzz")
  include(libfuzzer.cmake)
endif()

foreach(target ${targets})
  file(GLOB regressions CONFIGURE_DEPENDS regressions/${target}/*)
  tpcd_add_test(fuzz.${target} tpcd-fuzz tpcd-fuzz replay ${target} ${regressions})
endforeach()
