# A correct program gives the same result in both modes, or does not compile.
faultline_add_library_test(same_results lookup.cpp lookup.cu library.cpp library.cu)

if(NOT FAULTLINE_CHECKED) # It builds both modes itself.
  faultline_add_pytest(expressions test_expressions.py)
endif()
