# The emulator's own tests. They use nothing of Faultline, and run unchanged on a GPU.

# This concerns only the host code, which takes far longer to optimise than to run.
set(CMAKE_CUDA_FLAGS_RELEASE -O0)

# add_emulator_test(NAME SOURCE... [OPTIONS nvcc option...])
function(add_emulator_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" OPTIONS)
  faultline_add_doctest(emulator_${name} ${arg_UNPARSED_ARGUMENTS})
  target_compile_options(test_emulator_${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;${arg_OPTIONS}>")
endfunction()

add_emulator_test(arithmetic integer.cu floating.cu narrow_float.cu)
add_emulator_test(memory memory.cu atomic.cu async_copy.cu)
add_emulator_test(threads control.cu collective.cu child.cpp)
file(GLOB matrix_sources CONFIGURE_DEPENDS matrix*.cu)
add_emulator_test(matrices ${matrix_sources} child.cpp)
# The toolkit's cuda_awbarrier.h does not pass -Wshadow.
add_emulator_test(barriers mbarrier.cu barrier_library.cu child.cpp OPTIONS -Xcompiler=-Wno-shadow)
add_emulator_test(cub cub.cu)
add_emulator_test(runtime runtime.cu other_unit.cu allocation.cu attributes.cu capture.cu event.cu
                  faults.cu schedule.cu driver.cu held_stream.cu virtual_memory.cu child.cpp)
add_library(emulator_compressed OBJECT compressed.cu)
set_property(TARGET emulator_compressed PROPERTY COMPILE_OPTIONS "")  # Drops -no-compress.
target_link_libraries(test_emulator_runtime PRIVATE emulator_compressed)
add_library(emulator_other_gpu OBJECT other_gpu.cu)
set_property(TARGET emulator_other_gpu PROPERTY CUDA_ARCHITECTURES 75-real)
target_link_libraries(test_emulator_runtime PRIVATE emulator_other_gpu)
add_library(emulator_many_registers OBJECT many_registers.cu)
set_property(TARGET emulator_many_registers PROPERTY CUDA_ARCHITECTURES ${faultline_architecture})
target_compile_options(emulator_many_registers PRIVATE -maxrregcount=80)
target_link_libraries(test_emulator_runtime PRIVATE emulator_many_registers)
add_library(emulator_plugin MODULE plugin.cu)
add_dependencies(test_emulator_runtime emulator_plugin)
set_property(TARGET test_emulator_runtime PROPERTY BUILD_RPATH ${CMAKE_CURRENT_BINARY_DIR})

# The other dialects of PTX that nvcc writes.
add_emulator_test(fast_math fast_math.cu OPTIONS --use_fast_math -lineinfo)
add_emulator_test(debug control.cu OPTIONS -G -Xptxas=--suppress-stack-size-warning)
if(faultline_device STREQUAL "emulator" AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  foreach(architecture 75 120)
    add_emulator_test(compute_${architecture} control.cu)
    set_property(TARGET test_emulator_compute_${architecture}
                 PROPERTY CUDA_ARCHITECTURES ${architecture}-virtual)
  endforeach()
endif()
