set(faultline_suite library)

if(NOT FAULTLINE_CHECKED)
  faultline_add_pytest(docs test_docs.py NO_DEVICE)
endif()

set(faultline_suite examples)
faultline_add_library_test(porting porting.cu)
if(FAULTLINE_CHECKED AND FAULTLINE_BUILD_EXAMPLES)
  faultline_add_pytest(readme test_readme.py NEEDS quickstart nll_loss)
endif()
