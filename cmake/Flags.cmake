set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Assertions guard against the program's own mistakes, so optimised builds keep them.
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O2 -g")

# A fused multiply-add rounds once where O2 rounds twice, which changes the bytes.
set(host_flags -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
               -Wformat=2 -Wundef -Wvla)
if(TPCD_WERROR)
  list(APPEND host_flags -Werror)
endif()
if(SKBUILD) # a wheel is stripped
  list(APPEND host_flags -g0)
endif()
if(TPCD_SANITIZE)
  list(APPEND host_flags -fsanitize=${TPCD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
                         -g1) # enough for their reports, and far quicker to compile
  add_link_options(-fsanitize=${TPCD_SANITIZE})
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>"
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
