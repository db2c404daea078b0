include(../support/python.cmake)
foreach(name clusters files network settings)
  tpcd_add_program_test(commands.${name} ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py tpcd)
endforeach()
