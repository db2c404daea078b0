include_guard(GLOBAL)

# tpcd_emulate_cuda(TARGET FILE.cu...) compiles CUDA sources into TARGET as host C++, for the emulator.
function(tpcd_emulate_cuda target)
  set(emulator ${PROJECT_SOURCE_DIR}/tests/emulator)
  # ThreadSanitizer's instrumentation reports every access, and cuda_hooks.h hands the reports to the emulator.
  # It excludes AddressSanitizer's, so the emulator consults that sanitizer itself.
  set(options -fno-sanitize=address -fsanitize=thread,alignment -fno-sanitize-recover=alignment
              -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -fno-builtin-memcmp -U_FORTIFY_SOURCE
              -fno-strict-aliasing -fno-exceptions -Wno-unknown-pragmas
              -include${emulator}/include/cuda_hooks.h)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    list(APPEND options -specs=${emulator}/gcc.specs -Wno-unused-command-line-argument)
  endif()
  target_sources(${target} PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target}
                              PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "${options}")
  target_link_libraries(${target} PUBLIC cuda_emulator)
endfunction()
