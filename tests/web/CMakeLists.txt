include(../support/python.cmake)
foreach(name server)
  tpcd_add_program_test(web.${name} ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py tpcd)
endforeach()
