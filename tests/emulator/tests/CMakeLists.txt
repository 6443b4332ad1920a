# The emulator's own tests. They use nothing of Faultline, and run unchanged on a GPU.

add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)

faultline_add_doctest(emulator_arithmetic integer.cu floating.cu narrow_float.cu)
faultline_add_doctest(emulator_memory memory.cu atomic.cu async_copy.cu)
faultline_add_doctest(emulator_threads control.cu collective.cu matrix.cu)
faultline_add_doctest(emulator_runtime runtime.cu other_unit.cu faults.cu schedule.cu child.cpp)
faultline_add_doctest(emulator_cub cub.cu)

# The same sources in the other dialects of PTX that nvcc writes.
faultline_add_doctest(emulator_debug control.cu)
target_compile_options(test_emulator_debug PRIVATE -G -Xptxas=--suppress-stack-size-warning)
faultline_add_doctest(emulator_fast_math fast_math.cu)
target_compile_options(test_emulator_fast_math PRIVATE --use_fast_math -lineinfo)
if(faultline_device STREQUAL "emulator" AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  foreach(architecture 75 120)
    faultline_add_doctest(emulator_compute_${architecture} control.cu memory.cu)
    set_property(TARGET test_emulator_compute_${architecture}
                 PROPERTY CUDA_ARCHITECTURES ${architecture}-virtual)
  endforeach()
endif()
