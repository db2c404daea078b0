# A module is a folder that is built as one static library. It can include the headers of the modules that it uses,
# and of those that they use, and no others. So a call against the layers does not compile.

# tpcd_add_module(FOLDER [USES MODULE...] [LINKS LIBRARY...]) makes the target tpcd_FOLDER of all C files in and
# below that folder, except those that are compiled for each instruction set.
function(tpcd_add_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "USES;LINKS;EXCEPT")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.c)
  if(module_EXCEPT)
    list(REMOVE_ITEM sources ${module_EXCEPT})
  endif()
  add_library(tpcd_${folder} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY TPCD_MODULES tpcd_${folder})

  # Its include path has a link to this one folder, where the source tree would show its neighbours too.
  set(view ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)
  target_include_directories(tpcd_${folder} PUBLIC ${view})

  list(TRANSFORM module_USES PREPEND tpcd_)
  target_link_libraries(tpcd_${folder} PUBLIC ${module_USES} ${module_LINKS})
endfunction()

set(portable_options "")
set(avx2_options -mavx2 -mbmi -mbmi2 -mpopcnt -DTPCD_KERNEL_AVX2)
set(avx512_options -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mavx512vbmi2 -mbmi -mbmi2 -mpopcnt
                   -DTPCD_KERNEL_AVX512)
if(TPCD_EMULATE_AVX512)
  set(avx512_options -mavx2 -mbmi -mbmi2 -mpopcnt -DTPCD_KERNEL_AVX512 -I${PROJECT_SOURCE_DIR}/tests/avx512 -Wno-psabi)
  add_compile_options("-D__builtin_cpu_supports(feature)=__builtin_cpu_supports(\"avx2\")")
endif()

# tpcd_add_kernels(MODULE NAME SOURCES FILE... X86 ISA...) compiles the sources into the module in a portable form,
# and once more for each of the instruction sets.
function(tpcd_add_kernels module name)
  cmake_parse_arguments(PARSE_ARGV 2 kernels "" "" "SOURCES;X86")
  set(instruction_sets portable)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND instruction_sets ${kernels_X86})
  endif()
  foreach(isa ${instruction_sets})
    add_library(${name}_${isa} OBJECT ${kernels_SOURCES})
    target_include_directories(${name}_${isa} PRIVATE $<TARGET_PROPERTY:tpcd_${module},INCLUDE_DIRECTORIES>)
    target_compile_definitions(${name}_${isa} PRIVATE TPCD_KERNEL_ISA=${isa})
    target_compile_options(${name}_${isa} PRIVATE ${${isa}_options})
    target_sources(tpcd_${module} PRIVATE $<TARGET_OBJECTS:${name}_${isa}>)
    set_property(GLOBAL APPEND PROPERTY TPCD_KERNELS ${name}_${isa})
  endforeach()
endfunction()

# tpcd_embed_page(MODULE TABLE) puts the files of the module's folder page/ into the program, as the array TABLE.
function(tpcd_embed_page module table)
  file(GLOB files CONFIGURE_DEPENDS ${module}/page/*.html ${module}/page/*.css ${module}/page/*.js)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
  add_custom_command(OUTPUT ${table}.c COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DTABLE=${table} -P ${script}
                     DEPENDS ${files} ${script} VERBATIM)
  target_sources(tpcd_${module} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${table}.c)
endfunction()
