# Adds libmicrohttpd and the live page's files to tpcd_program.
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)
target_link_libraries(tpcd_program PUBLIC PkgConfig::MICROHTTPD)

file(GLOB page_files CONFIGURE_DEPENDS web/page/*.html web/page/*.css web/page/*.js)
add_custom_command(OUTPUT web_assets.c
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${page_files}" -DOUTPUT=web_assets.c
                           -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
                   DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake VERBATIM)
target_sources(tpcd_program PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/web_assets.c)
