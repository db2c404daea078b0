add_library(libtpcd STATIC version.c)
set_target_properties(libtpcd PROPERTIES OUTPUT_NAME tpcd)
set_source_files_properties(version.c PROPERTIES COMPILE_DEFINITIONS TPCD_VERSION="${PROJECT_VERSION}")
target_include_directories(libtpcd PUBLIC . include)
target_link_libraries(libtpcd PUBLIC Threads::Threads m)

# Each subject adds its own sources to libtpcd.
file(GLOB subjects CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(subject ${subjects})
  get_filename_component(folder ${subject} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
