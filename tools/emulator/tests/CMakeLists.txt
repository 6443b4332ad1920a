# The emulator's own tests. They use nothing of Faultline, and run unchanged on a GPU.

# This concerns only the host code, which takes far longer to optimise than to run.
set(CMAKE_CUDA_FLAGS_RELEASE -O0)
set(CMAKE_CXX_FLAGS_RELEASE -O0)

add_library(emulator_child STATIC child.cpp)
target_link_libraries(emulator_child PRIVATE doctest_main)

# add_emulator_test(NAME SOURCE... [OPTIONS nvcc option...]). The sources are compiled as one file.
function(add_emulator_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" OPTIONS)
  faultline_combine_sources(source ${name} ${arg_UNPARSED_ARGUMENTS})
  faultline_add_doctest(emulator_${name} ${source})
  target_include_directories(test_emulator_${name} PRIVATE .)
  target_link_libraries(test_emulator_${name} PRIVATE emulator_child)
  target_compile_options(test_emulator_${name} PRIVATE --extended-lambda ${arg_OPTIONS})
endfunction()

add_emulator_test(arithmetic integer.cu floating.cu narrow_float.cu)
add_emulator_test(memory memory.cu atomic.cu async_copy.cu)
add_emulator_test(threads control.cu collective.cu)
file(GLOB matrix_sources CONFIGURE_DEPENDS matrix*.cu)
add_emulator_test(matrices ${matrix_sources})
# The toolkit's cuda_awbarrier.h does not pass -Wshadow.
add_emulator_test(barriers mbarrier.cu barrier_library.cu OPTIONS -Xcompiler=-Wno-shadow)
add_emulator_test(cub cub.cu)
add_emulator_test(per_thread per_thread.cu OPTIONS --default-stream=per-thread)

add_emulator_test(runtime faults.cu runtime.cu allocation.cu attributes.cu capture.cu event.cu
                  schedule.cu held_stream.cu)
target_sources(test_emulator_runtime PRIVATE other_unit.cu)
add_library(emulator_many_registers OBJECT many_registers.cu)
set_property(TARGET emulator_many_registers PROPERTY CUDA_ARCHITECTURES ${faultline_architecture})
target_compile_options(emulator_many_registers PRIVATE -maxrregcount=80)
target_link_libraries(test_emulator_runtime PRIVATE emulator_many_registers)
add_library(emulator_plugin MODULE plugin.cu)
add_dependencies(test_emulator_runtime emulator_plugin)
set_property(TARGET test_emulator_runtime PROPERTY BUILD_RPATH ${CMAKE_CURRENT_BINARY_DIR})

# modules.cu needs nvcc's choice of compression, which came with CUDA 12.8.
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  set(module_tests modules.cu)
else()
  message(STATUS "The emulator's tests of modules need CUDA 12.8, and are left out")
endif()
add_emulator_test(driver driver.cu ${module_tests} stream_writes.cu virtual_memory.cu reuse.cu)
add_library(emulator_compressed OBJECT compressed.cu)
set_property(TARGET emulator_compressed PROPERTY COMPILE_OPTIONS "")  # Drops -no-compress.
add_library(emulator_other_gpu OBJECT other_gpu.cu)
set_property(TARGET emulator_other_gpu PROPERTY CUDA_ARCHITECTURES 75-real)
target_link_libraries(test_emulator_driver PRIVATE emulator_compressed emulator_other_gpu)

# add_image(FILE nvcc option...): one form of module.ptx, for modules.cu to load.
function(add_image file)
  add_custom_command(OUTPUT ${file} DEPENDS module.ptx VERBATIM
    COMMAND ${CMAKE_CUDA_COMPILER} -arch=sm_${faultline_architecture} ${ARGN}
            ${CMAKE_CURRENT_SOURCE_DIR}/module.ptx -o ${file})
  target_sources(test_emulator_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${file})
endfunction()

if(module_tests)
  configure_file(module.ptx module.ptx COPYONLY)
  add_image(bare.cubin -cubin)
  add_image(lineinfo.cubin -cubin -lineinfo)
  add_image(none.fatbin -fatbin -no-compress)
  foreach(mode size speed)
    add_image(${mode}.fatbin -fatbin -compress-mode=${mode} -Xfatbin=-compress-all)
  endforeach()
  foreach(name zstd lz4)
    file(CONFIGURE OUTPUT broken/lib${name}.so.1 CONTENT "This is no library.")
  endforeach()
endif()

# The other dialects of PTX that nvcc writes.
add_emulator_test(fast_math fast_math.cu OPTIONS --use_fast_math -lineinfo)
add_emulator_test(debug control.cu OPTIONS -G -Xptxas=--suppress-stack-size-warning)
if(faultline_device STREQUAL "emulator" AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  add_emulator_test(compute_75 control.cu)
  add_emulator_test(compute_120 control.cu sm_100.cu)
  set_property(TARGET test_emulator_compute_75 PROPERTY CUDA_ARCHITECTURES 75-virtual)
  set_property(TARGET test_emulator_compute_120 PROPERTY CUDA_ARCHITECTURES 120-virtual)
endif()
if(faultline_architecture STREQUAL "90" AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  add_emulator_test(warpgroups warpgroup.cu)
  string(REPLACE 90 90a with_wgmma "${CMAKE_CUDA_ARCHITECTURES}")
  set_property(TARGET test_emulator_warpgroups PROPERTY CUDA_ARCHITECTURES ${with_wgmma})
endif()

if(TARGET cublas_stand_in)
  add_executable(test_emulator_libraries libraries.cpp)
  target_link_libraries(test_emulator_libraries PRIVATE
    emulator_child doctest_main CUDA::cudart CUDA::cublas CUDA::cublasLt)
  add_test(NAME emulator_libraries
           COMMAND ${faultline_emulator_dir}/run $<TARGET_FILE:test_emulator_libraries>)
endif()
