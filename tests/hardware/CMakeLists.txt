# What Faultline assumes of a GPU and its driver, where no other test asks.
if(NOT FAULTLINE_CHECKED)
  return()
endif()

add_executable(questions ../process/main.cpp questions.cu)
add_executable(warpgroup_faults ../process/main.cpp warpgroup_faults.cu)
foreach(program questions warpgroup_faults)
  faultline_prepare_test_target(${program})
  target_link_libraries(${program} PRIVATE faultline::runtime ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(warpgroup_faults PROPERTIES CUDA_ARCHITECTURES 90a-real)

faultline_add_pytest(hardware test_hardware.py NEEDS questions warpgroup_faults plugin_a)
set_property(TEST hardware APPEND PROPERTY ENVIRONMENT
             "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/process")

# The GPU kit runs this under the PyTorch of its machine. Here it runs as far as a CPU build allows.
if(FAULTLINE_TEST_ALL AND faultline_device STREQUAL "emulator")
  set(FAULTLINE_PYTHON ${PROJECT_SOURCE_DIR}/build/tools/torch_cpu/bin/python)
  faultline_add_pytest(run_cuda_tensors test_cuda_tensors.py)
  set_property(TEST run_cuda_tensors APPEND PROPERTY ENVIRONMENT
               "CUDA_HOME=${CUDAToolkit_BIN_DIR}/.."
               "PYTHONPATH=${PROJECT_SOURCE_DIR}/command:${PROJECT_SOURCE_DIR}")
endif()
