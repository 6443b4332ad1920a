# The GPU kit's runner and its tables, with no kit built.
set(faultline_suite tools)

if(NOT FAULTLINE_CHECKED)
  faultline_add_pytest(gpu_kit test_runner.py test_tables.py NO_DEVICE)
endif()
