pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET libzmq>=4.3)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
# libev ships no pkg-config file.
find_path(EV_INCLUDE_DIR ev.h PATH_SUFFIXES libev REQUIRED)
find_library(EV_LIBRARY ev REQUIRED)

# All of the program but main() and tpcd_cuda_factory, so that tests and other executables can link it.
file(GLOB program_sources CONFIGURE_DEPENDS */*.c)
add_library(tpcd_program STATIC ${program_sources})
target_include_directories(tpcd_program PUBLIC .)
target_include_directories(tpcd_program SYSTEM PUBLIC ${EV_INCLUDE_DIR})
target_link_libraries(tpcd_program PUBLIC libtpcd PkgConfig::ZMQ PkgConfig::YAML PkgConfig::JANSSON ${EV_LIBRARY})

add_executable(tpcd main.c)
target_link_libraries(tpcd PRIVATE tpcd_program)
if(TARGET tpcd_cuda)
  target_sources(tpcd PRIVATE with_cuda.c)
  target_link_libraries(tpcd PRIVATE tpcd_cuda)
else()
  target_sources(tpcd PRIVATE no_cuda.c)
endif()
set_target_properties(tpcd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
