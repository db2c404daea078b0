tpcd_find_tests()
if(TPCD_SANITIZE) # the other tests run the same commands
  tpcd_label(repeat cli.commands.examples cli.commands.idle_settings)
endif()
