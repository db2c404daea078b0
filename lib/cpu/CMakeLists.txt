target_sources(libtpcd PRIVATE arena.c engine.c row_order.c sector.c tables.c)

set(portable_options "")
set(avx2_options -mavx2 -mbmi -mbmi2 -mpopcnt -DTPCD_KERNEL_AVX2)
set(avx512_options -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mavx512vbmi2 -mbmi -mbmi2 -mpopcnt
                   -DTPCD_KERNEL_AVX512)

# Kernels are one source, compiled in a portable form and for each of the instruction sets given after X86.
function(tpcd_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 kernels "" "" "SOURCES;X86")
  set(instruction_sets portable)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND instruction_sets ${kernels_X86})
  endif()
  foreach(isa ${instruction_sets})
    add_library(${name}_${isa} OBJECT ${kernels_SOURCES})
    target_include_directories(${name}_${isa} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
    target_compile_definitions(${name}_${isa} PRIVATE TPCD_KERNEL_ISA=${isa})
    target_compile_options(${name}_${isa} PRIVATE ${${isa}_options})
    target_sources(libtpcd PRIVATE $<TARGET_OBJECTS:${name}_${isa}>)
  endforeach()
endfunction()

tpcd_add_kernels(kernels X86 avx2 avx512
  SOURCES kernels/activity.c kernels/candidates.c kernels/decode.c kernels/kernels.c kernels/moments.c
          kernels/peaks.c kernels/survey.c kernels/tile.c)
add_subdirectory(decompression)
add_subdirectory(seeding)
