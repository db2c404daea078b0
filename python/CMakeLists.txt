if(TPCD_SANITIZE) # an interpreter cannot load such a library
  return()
endif()

# The package's own copy of the library, which unlike libtpcd.so uses libarchive if that is there.
tpcd_add_shared_library(tpcd_python)
set_target_properties(tpcd_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY tpcd INSTALL_RPATH_USE_LINK_PATH ON)

if(SKBUILD)
  install(TARGETS tpcd_python DESTINATION tpcd)
  return()
endif()

# With links to the sources beside the library, PYTHONPATH=build/python finds the whole package.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tpcd)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tpcd/*.py)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()
