# Tests with a CUDA build of PyTorch. They choose their own modes, so one preset is enough.
if(FAULTLINE_CHECKED OR NOT FAULTLINE_TEST_ALL)
  return()
endif()

# ./dev shell brings its own device, and the GPU kit finds these files by their names.
set(faultline_suite pytorch)
set(FAULTLINE_PYTHON ${PROJECT_SOURCE_DIR}/dev shell python)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE "^test_(.*)\\.py$" "pytorch_\\1" name ${file})
  faultline_add_pytest(${name} ${file} NO_DEVICE)
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200 COST 100)
endforeach()

set(faultline_suite versions)
set(FAULTLINE_PYTHON ${faultline_tools}/torch_newest/bin/python)
faultline_add_pytest(run_builds_on_newest_torch test_run_builds.py)
set_property(TEST run_builds_on_newest_torch APPEND PROPERTY ENVIRONMENT
             "CUDA_HOME=${CUDAToolkit_BIN_DIR}/.." "PYTHONPATH=${PROJECT_SOURCE_DIR}/command")
set_property(TEST run_builds_on_newest_torch APPEND PROPERTY ENVIRONMENT_MODIFICATION
             "PATH=path_list_prepend:${faultline_tools}/torch_newest/bin") # For ninja.
if(faultline_device STREQUAL "emulator") # Otherwise PyTorch would load its own CUDA runtime.
  set_property(TEST run_builds_on_newest_torch APPEND PROPERTY ENVIRONMENT
               "LD_PRELOAD=${faultline_emulator_dir}/libcudart.so" TORCH_CUDA_ARCH_LIST=9.0+PTX)
endif()

# The emulator's own tests, built with PyTorch's toolkit. Only that build has the stand-in for cuBLAS.
if(faultline_device STREQUAL "emulator")
  faultline_add_test(emulator_on_cuda_12 NO_DEVICE
    COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${PROJECT_SOURCE_DIR}/tools/emulator cuda_12
            --build-generator ${CMAKE_GENERATOR} --build-noclean
            --build-options -DCMAKE_CUDA_COMPILER=${faultline_tools}/shell/bin/nvcc
                            -DFAULTLINE_BUILD_TESTS=ON -DCMAKE_PREFIX_PATH=${faultline_tools}/test
            --test-command ${CMAKE_CTEST_COMMAND} --output-on-failure --no-tests=error)
  set_tests_properties(emulator_on_cuda_12 PROPERTIES TIMEOUT 1200 PROCESSORS 2)
endif()
