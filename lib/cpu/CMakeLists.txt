target_sources(libtpcd PRIVATE engine.c sector.c tables.c)

# Kernels are one source, compiled once for each instruction set.
function(tpcd_add_kernels name)
  set(portable_options "")
  set(avx2_options -mavx2 -mbmi -mbmi2 -mpopcnt -DTPCD_KERNEL_AVX2)
  set(instruction_sets portable)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND instruction_sets avx2)
  endif()
  foreach(isa ${instruction_sets})
    add_library(${name}_${isa} OBJECT ${ARGN})
    target_include_directories(${name}_${isa} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
    target_compile_definitions(${name}_${isa} PRIVATE TPCD_KERNEL_ISA=${isa})
    target_compile_options(${name}_${isa} PRIVATE ${${isa}_options})
    target_sources(libtpcd PRIVATE $<TARGET_OBJECTS:${name}_${isa}>)
  endforeach()
endfunction()

tpcd_add_kernels(kernels kernels/activity.c kernels/decode.c kernels/kernels.c kernels/moments.c kernels/peaks.c
                 kernels/survey.c)
add_subdirectory(decompression)
add_subdirectory(seeding)
