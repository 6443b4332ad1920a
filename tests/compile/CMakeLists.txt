# These choose their own modes, so one preset is enough.
if(NOT FAULTLINE_CHECKED)
  faultline_add_pytest(mistakes test_mistakes.py)
  faultline_add_pytest(modes test_modes.py)
  if(FAULTLINE_TEST_ALL)
    faultline_add_pytest(compilers test_compilers.py)
    set_tests_properties(compilers PROPERTIES TIMEOUT 1500)
  endif()
endif()
