cmake_minimum_required(VERSION 3.21)
project(tpcd VERSION 0.1.0 LANGUAGES C)

option(TPCD_TESTS "Build the tests, if cmocka is installed" ON)
option(TPCD_CUDA "Build the CUDA engine, if nvcc is found" ON)
option(TPCD_WERROR "Treat warnings as errors" OFF)
option(TPCD_EMULATE_AVX512 "For tests: run the AVX-512 kernels, slowly, on a machine with AVX2" OFF)
set(TPCD_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize= takes them")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

# pip sets SKBUILD. It builds only the Python package, which needs neither C++ nor the daemon's libraries.
if(NOT SKBUILD)
  enable_language(CXX)
  find_package(PkgConfig REQUIRED)
  set(TPCD_PROGRAM_NEEDS REQUIRED)
endif()

include(cmake/Flags.cmake)
include(cmake/Cuda.cmake)
include(cmake/Modules.cmake)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(LibArchive 3.3.3 ${TPCD_PROGRAM_NEEDS})

# The program and the shared library are linked from the same objects. With hidden symbols, code that is fit for a
# shared library calls and inlines as directly as any other.
function(tpcd_add_product)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_C_VISIBILITY_PRESET hidden)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  foreach(folder ${ARGN})
    add_subdirectory(${folder})
  endforeach()
endfunction()

tpcd_add_product(lib cuda python)
if(SKBUILD)
  return()
endif()
tpcd_add_product(daemon cli)
add_subdirectory(cmake/packaging)

if(TPCD_TESTS)
  pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
  if(CMOCKA_FOUND)
    enable_testing()
    add_subdirectory(tests)
  else()
    message(STATUS "cmocka is not installed: the tests are not built")
  endif()
endif()
