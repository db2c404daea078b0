# The CUDA engine's sources, which nvcc and the tests' emulator both compile.
set(tpcd_cuda_sources device.cu dispatcher.cu engine.cu lane.cu timing.cu
                      kernels/find.cu kernels/index.cu kernels/noise.cu kernels/sort.cu)
list(TRANSFORM tpcd_cuda_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
