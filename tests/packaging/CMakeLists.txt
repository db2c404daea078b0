include(../support/python.cmake)
foreach(name install unit)
  tpcd_add_program_test(packaging.${name} ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py tpcd)
  set_property(TEST packaging.${name} APPEND PROPERTY ENVIRONMENT TPCD_CMAKE=${CMAKE_COMMAND})
endforeach()
set_tests_properties(packaging.unit PROPERTIES LABELS tools SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
# Each writes the build's list of installed files.
set_tests_properties(packaging.install packaging.unit PROPERTIES RESOURCE_LOCK install)
