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

# PyPI's PyTorch has no PTX, so these tests use none of its kernels. `packages` comes before its own.
function(add_test_on_newest_torch name file packages)
  faultline_add_pytest(${name} ${file})
  set_property(TEST ${name} PROPERTY TIMEOUT 1200)
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT "CUDA_HOME=${CUDAToolkit_BIN_DIR}/.."
               "PYTHONPATH=${packages}${PROJECT_SOURCE_DIR}/command")
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT_MODIFICATION
               "PATH=path_list_prepend:${faultline_tools}/torch_newest/bin") # For ninja.
  if(faultline_device STREQUAL "emulator") # Otherwise PyTorch would load its own CUDA runtime.
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
                 "LD_PRELOAD=${faultline_emulator_dir}/libcudart.so" TORCH_CUDA_ARCH_LIST=9.0+PTX
                 "TRITON_LIBCUDA_PATH=${faultline_emulator_dir}/driver")
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT_MODIFICATION
                 "LD_LIBRARY_PATH=path_list_prepend:${faultline_emulator_dir}/driver")
  endif()
endfunction()

add_test_on_newest_torch(run_builds_on_newest_torch test_run_builds.py "")
foreach(release 2_2 3_0 newest)
  add_test_on_newest_torch(run_triton_${release} test_run_triton.py
                           ${faultline_tools}/triton_${release}/lib/python3.12/site-packages:)
  # Triton's own code needs its shared memory to be more aligned than it declares.
  set_property(TEST run_triton_${release} APPEND PROPERTY ENVIRONMENT_MODIFICATION
               "CUDA_EMULATOR_STRICT_SHARED_ALIGNMENT=unset:")
endforeach()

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
