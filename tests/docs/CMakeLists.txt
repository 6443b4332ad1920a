faultline_add_library_test(porting porting.cu)
if(NOT FAULTLINE_CHECKED)
  faultline_add_pytest(docs test_docs.py NO_DEVICE)
endif()
