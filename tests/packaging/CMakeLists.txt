# These choose their own modes, so one preset is enough.
set(faultline_suite packaging)

if(NOT FAULTLINE_CHECKED)
  faultline_add_pytest(packaging test_install.py test_switches.py)
  if(FAULTLINE_TEST_ALL)
    set(faultline_suite consumers)
    faultline_add_pytest(distribution test_distribution.py)
  endif()
endif()
