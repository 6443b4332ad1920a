# How ./dev bench reads machine code and counts, with nothing compiled.
set(faultline_suite tools)

if(NOT FAULTLINE_CHECKED)
  faultline_add_pytest(bench_figures test_main_loop.py test_counts.py NO_DEVICE)
endif()
