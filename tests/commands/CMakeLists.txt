include(../support/python.cmake)
foreach(name clusters examples files network o2_keys settings)
  tpcd_add_program_test(commands.${name} ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py tpcd)
endforeach()
