# The build that scripts/checks/fuzz configures: libFuzzer, and its counters in the modules.
execute_process(COMMAND ${CMAKE_C_COMPILER} --print-runtime-dir OUTPUT_VARIABLE runtimes OUTPUT_STRIP_TRAILING_WHITESPACE)
find_library(TPCD_LIBFUZZER NAMES clang_rt.fuzzer_no_main clang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}
             HINTS ${runtimes} ${runtimes}/../linux REQUIRED)
target_compile_definitions(tpcd-fuzz PRIVATE TPCD_LIBFUZZER)
target_link_libraries(tpcd-fuzz PRIVATE ${TPCD_LIBFUZZER} stdc++)

set(edges -fsanitize-coverage=inline-8bit-counters,pc-table)
get_property(modules GLOBAL PROPERTY TPCD_MODULES)
foreach(module ${modules})
  target_compile_options(${module} PRIVATE ${edges})
endforeach()

# With sanitizers most portable kernels take minutes to compile. They share their source with those for AVX2.
get_property(all_kernels GLOBAL PROPERTY TPCD_KERNELS)
foreach(kernels ${all_kernels})
  string(REGEX REPLACE "_portable$" _avx2 for_avx2 ${kernels})
  if(kernels MATCHES "_portable$" AND TARGET ${for_avx2} AND NOT kernels MATCHES "^rans_")
    target_compile_options(${kernels} PRIVATE -fno-sanitize=all)
  else()
    target_compile_options(${kernels} PRIVATE ${edges})
  endif()
endforeach()

# Seeing the operands of comparisons leads libFuzzer to magic numbers and sizes, but is too slow for inner loops.
set(lib ${PROJECT_SOURCE_DIR}/lib)
foreach(pattern wire/*.c clustering/labels.c compression/flat.c ctf/message.c files/formats/root_*.c
                files/source/*.c settings/quantity.c)
  file(GLOB sources CONFIGURE_DEPENDS ${lib}/${pattern})
  if(NOT sources)
    message(FATAL_ERROR "No source matches lib/${pattern}")
  endif()
  list(REMOVE_ITEM sources ${lib}/wire/group.c ${lib}/wire/heartbeat.c)
  set_property(SOURCE ${sources} DIRECTORY ${lib} APPEND PROPERTY COMPILE_OPTIONS -fsanitize-coverage=trace-cmp)
endforeach()
