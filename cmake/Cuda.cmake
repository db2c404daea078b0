# Enables CUDA if nvcc is found. Its runtime is linked statically and loads the driver only when asked for a
# device, so the program also starts on a machine without one.
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90) # and PTX, which later devices compile
endif()

if(TPCD_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
else()
  unset(CMAKE_CUDA_COMPILER CACHE)
endif()
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
endif()
