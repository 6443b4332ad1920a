# These choose their own modes, so one preset is enough.
if(NOT FAULTLINE_CHECKED)
  faultline_add_pytest(mistakes test_mistakes.py)
  faultline_add_pytest(modes test_modes.py)
endif()
