# Enables CUDA if nvcc is found. Its runtime is linked statically and loads the driver only when asked for a
# device, so the program also starts on a machine without one.
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(least_cuda_version 11.7) # for __grid_constant__

if(TPCD_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
else()
  unset(CMAKE_CUDA_COMPILER CACHE)
endif()

if(CMAKE_CUDA_COMPILER)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_says)
  if(nvcc_says MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS least_cuda_version)
    message(WARNING "${CMAKE_CUDA_COMPILER} is of CUDA ${CMAKE_MATCH_1}, and the CUDA engine needs ${least_cuda_version}")
    unset(CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
endif()

if(CMAKE_CUDA_COMPILER AND NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE nvcc_says)
  set(CMAKE_CUDA_ARCHITECTURES "")
  foreach(architecture 80 90)
    if(nvcc_says MATCHES "sm_${architecture}(\n|$)")
      list(TRANSFORM CMAKE_CUDA_ARCHITECTURES APPEND -real) # only the last gets PTX, which later devices compile
      list(APPEND CMAKE_CUDA_ARCHITECTURES ${architecture})
    else()
      message(WARNING "${CMAKE_CUDA_COMPILER} cannot compile for sm_${architecture}, which is left out")
    endif()
  endforeach()
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    unset(CMAKE_CUDA_ARCHITECTURES) # nvcc's own default
  endif()
endif()

if(CMAKE_CUDA_COMPILER)
  enable_language(CXX CUDA)
endif()
