faultline_add_library_test(porting porting.cu)
if(NOT FAULTLINE_CHECKED)
  faultline_add_pytest(docs test_docs.py NO_DEVICE)
endif()

if(FAULTLINE_CHECKED AND FAULTLINE_TEST_ALL AND faultline_device STREQUAL "emulator")
  set(FAULTLINE_PYTHON ${PROJECT_SOURCE_DIR}/build/tools/torch_cpu/bin/python)
  faultline_add_pytest(torch_recipes test_torch_recipes.py)
  set_property(TEST torch_recipes APPEND PROPERTY ENVIRONMENT "CUDA_HOME=${CUDAToolkit_BIN_DIR}/.."
               "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support")
endif()
