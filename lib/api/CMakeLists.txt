add_library(tpcd_version STATIC version.c)
target_compile_definitions(tpcd_version PRIVATE TPCD_VERSION="${PROJECT_VERSION}")
target_include_directories(tpcd_version PUBLIC include)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM sources version.c)
add_library(tpcd_api OBJECT ${sources})
target_link_libraries(tpcd_api PUBLIC tpcd_settings tpcd_version)

# tpcd_add_shared_library(TARGET SOURCE...) links the functions of include/tpcd.h from the very objects that make up the
# program.
function(tpcd_add_shared_library target)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME tpcd LINK_DEPENDS ${exports})
  target_link_libraries(${target} PRIVATE tpcd_api tpcd_gpu_choice)
  target_link_options(${target} PRIVATE LINKER:--as-needed LINKER:--undefined=tpcd_version
                                        LINKER:--version-script=${exports})
  if(NOT TPCD_SANITIZE) # clang leaves a sanitizer's runtime to the executable
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
endfunction()

if(SKBUILD)
  return()
endif()

# libtpcd.so has its own unpacking.c, so that it needs no libarchive in its host.
tpcd_add_shared_library(tpcd_shared ../files/input/unpacking.c)
target_compile_definitions(tpcd_shared PRIVATE TPCD_WITHOUT_LIBARCHIVE)
add_library(tpcd::tpcd ALIAS tpcd_shared)
set_target_properties(tpcd_shared PROPERTIES EXPORT_NAME tpcd VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(tpcd_shared INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
