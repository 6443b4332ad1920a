set(tools ${PROJECT_SOURCE_DIR}/build/tools)
set(CMAKE_CXX_FLAGS_RELEASE -O0) # These run for milliseconds.

faultline_add_library_test(mdspan mdspan.cu)
if(FAULTLINE_CHECKED AND FAULTLINE_BUILD_EXAMPLES)
  faultline_add_test(mdspan_example NEEDS transpose COMMAND transpose)
  set_property(TEST mdspan_example PROPERTY PASS_REGULAR_EXPRESSION
               "out-of-bounds read of \"in\".*extent 24.*bound at [^\n]*transpose.cu")
endif()

find_path(FAULTLINE_DLPACK_INCLUDE dlpack/dlpack.h HINTS ${tools}/dlpack/include)
if(FAULTLINE_DLPACK_INCLUDE)
  faultline_add_library_test(dlpack dlpack.cpp)
  target_include_directories(test_dlpack SYSTEM PRIVATE ${FAULTLINE_DLPACK_INCLUDE})
  if(FAULTLINE_CHECKED)
    faultline_add_library_test(on_cpu on_cpu.cu)
    target_include_directories(test_on_cpu SYSTEM PRIVATE ${FAULTLINE_DLPACK_INCLUDE})
  else()
    faultline_add_doctest(without_cuda NO_DEVICE without_cuda.cpp)
    target_link_libraries(test_without_cuda PRIVATE faultline::faultline)
    target_include_directories(test_without_cuda SYSTEM PRIVATE ${FAULTLINE_DLPACK_INCLUDE})
  endif()
else()
  faultline_add_test(dlpack NO_DEVICE COMMAND test_dlpack)
  set_property(TEST dlpack PROPERTY DISABLED ON)
endif()

if(NOT FAULTLINE_TEST_ALL)
  return()
endif()

find_program(FAULTLINE_TORCH_PYTHON python3 HINTS ${tools}/torch/bin NO_CMAKE_PATH REQUIRED)
execute_process(
  COMMAND ${FAULTLINE_TORCH_PYTHON} -c
          "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
  OUTPUT_VARIABLE torch OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

faultline_add_library_test(torch torch.cpp torch_stable.cu)
target_include_directories(test_torch SYSTEM PRIVATE ${torch}/include)
target_link_libraries(test_torch PRIVATE ${torch}/lib/libtorch_cpu.so ${torch}/lib/libc10.so)
set_target_properties(test_torch PROPERTIES CXX_STANDARD 20) # For ATen, and not the stable ABI.
set_property(TEST torch APPEND PROPERTY ENVIRONMENT CUDA_EMULATOR_DEVICES=2)

faultline_add_library_test(torch_oldest torch.cpp torch_aten.cu)
target_compile_definitions(test_torch_oldest PRIVATE FAULTLINE_TEST_OLDEST)
target_include_directories(test_torch_oldest SYSTEM PRIVATE ${tools}/torch_oldest/include)
target_link_libraries(test_torch_oldest PRIVATE ${tools}/torch_oldest/lib/libtorch_cpu.so
                      ${tools}/torch_oldest/lib/libc10.so)
set_property(TEST torch_oldest APPEND PROPERTY ENVIRONMENT CUDA_EMULATOR_DEVICES=2)

faultline_add_library_test(dlpack_oldest dlpack.cpp)
target_compile_definitions(test_dlpack_oldest PRIVATE FAULTLINE_TEST_OLDEST)
target_include_directories(test_dlpack_oldest SYSTEM PRIVATE ${tools}/dlpack_oldest/include)

if(NOT FAULTLINE_CHECKED) # It chooses its own modes.
  faultline_add_pytest(old_versions test_old_versions.py NO_DEVICE)
  set_property(TEST old_versions APPEND PROPERTY ENVIRONMENT
               "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/compile" "FAULTLINE_TEST_TORCH=${torch}")
endif()

# It builds both modes itself. PyTorch needs the real CUDA runtime, so the emulator is kept away.
if(NOT FAULTLINE_CHECKED)
  faultline_add_test(torch_extension NO_DEVICE COMMAND ${FAULTLINE_TORCH_PYTHON} -B -m pytest
           ${CMAKE_CURRENT_SOURCE_DIR}/test_extension.py)
  set_tests_properties(torch_extension PROPERTIES TIMEOUT 1200 PROCESSORS 2 ENVIRONMENT
    "CUDA_HOME=${CUDAToolkit_BIN_DIR}/..;FAULTLINE_TEST_BUILD=${PROJECT_BINARY_DIR}")
endif()

# The same under a CPU build of PyTorch, which lets the emulator run the kernels.
if(NOT FAULTLINE_CHECKED AND faultline_device STREQUAL "emulator")
  faultline_add_test(torch_kernels COMMAND ${tools}/torch_cpu/bin/python -B -m pytest
                     ${CMAKE_CURRENT_SOURCE_DIR}/test_extension.py)
  set_tests_properties(torch_kernels PROPERTIES TIMEOUT 1200 PROCESSORS 2 ENVIRONMENT
    "CUDA_HOME=${CUDAToolkit_BIN_DIR}/..;FAULTLINE_TEST_BUILD=${PROJECT_BINARY_DIR}")
endif()
