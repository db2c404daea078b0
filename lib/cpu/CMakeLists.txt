target_sources(libtpcd PRIVATE engine.c sector.c tables.c)

# The kernels are one source, compiled once for each instruction set.
function(tpcd_add_kernels isa)
  add_library(kernels_${isa} OBJECT kernels/activity.c kernels/decode.c kernels/kernels.c kernels/moments.c
                                    kernels/peaks.c)
  target_include_directories(kernels_${isa} PRIVATE ..)
  target_compile_definitions(kernels_${isa} PRIVATE TPCD_KERNEL_ISA=${isa})
  target_compile_options(kernels_${isa} PRIVATE ${ARGN})
  target_sources(libtpcd PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endfunction()

tpcd_add_kernels(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  tpcd_add_kernels(avx2 -mavx2 -mbmi -mbmi2 -mpopcnt -DTPCD_KERNEL_AVX2)
endif()
