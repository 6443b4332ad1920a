# A correct program gives the same result in both modes, or does not compile.
set(faultline_suite library)

faultline_add_library_test(same_results lookup.cpp lookup.cu library.cpp library.cu)

if(NOT FAULTLINE_CHECKED) # It builds both modes itself.
  set(faultline_suite code)
  faultline_add_pytest(expressions test_expressions.py)
endif()
