# The distribution's Python is preferred, since that is the one for which python3-zmq is installed.
find_program(TPCD_PYTHON python3 HINTS /usr/bin DOC "A Python 3.10 or later that has pyzmq")
execute_process(COMMAND ${TPCD_PYTHON} -c "import zmq" RESULT_VARIABLE python_lacks_zmq OUTPUT_QUIET ERROR_QUIET)
if(python_lacks_zmq)
  message(STATUS "python3-zmq is not installed: the tests of the program will not run")
endif()

# tpcd_add_program_test(NAME SCRIPT TARGET [OPTIONS]) runs a unittest file against that executable.
function(tpcd_add_program_test name script target)
  get_filename_component(folder ${script} DIRECTORY)
  get_filename_component(module ${script} NAME_WE)
  add_test(NAME ${name} COMMAND ${TPCD_PYTHON} -B -m unittest -v ${module} WORKING_DIRECTORY ${folder})
  set(environment PYTHONPATH=${CMAKE_CURRENT_FUNCTION_LIST_DIR}:$ENV{PYTHONPATH} TPCD_BINARY=$<TARGET_FILE:${target}>
                  "TPCD_OPTIONS=${ARGN}" TPCD_VECTORS=${TPCD_VECTORS} TPCD_SANITIZE=${TPCD_SANITIZE})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
  if(python_lacks_zmq)
    set_tests_properties(${name} PROPERTIES DISABLED TRUE)
  endif()
endfunction()
