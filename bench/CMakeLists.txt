foreach(name IN LISTS faultline_examples ITEMS small)
  faultline_add_common_library(twin_${name} twins/${name}.cu)
  target_include_directories(twin_${name}_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(twin_${name}_settings INTERFACE CUDA::cudart)
endforeach()

add_library(small_ports STATIC ports/pointers.cu ports/views.cu)
target_link_libraries(small_ports PUBLIC twin_small faultline::runtime CUDA::cudart)

if(NOT FAULTLINE_BUILD_EXAMPLES)
  return()
endif()

# The ports again, as libcu++'s checked mdspan and array: see peers/faultline/faultline.hpp.
if(NOT FAULTLINE_CHECKED)
  add_library(mdspan_peer STATIC ports/pointers.cu ports/views.cu ../examples/wkv/wkv.cu
                                 ../examples/wkv/reference.cpp)
  target_include_directories(mdspan_peer PUBLIC peers ${PROJECT_SOURCE_DIR}/examples)
  target_include_directories(mdspan_peer SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIR}/cccl)
  target_compile_definitions(mdspan_peer PUBLIC CCCL_ENABLE_ASSERTIONS)
  target_link_libraries(mdspan_peer PUBLIC twin_small twin_wkv CUDA::cudart)
  if(faultline_device STREQUAL "emulator") # No test reads its machine code.
    set_target_properties(mdspan_peer PROPERTIES CUDA_ARCHITECTURES ${faultline_architecture}-virtual)
  endif()
endif()

find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  message(STATUS "Faultline: Google Benchmark was not found, so the benchmarks are left out")
  return()
endif()

function(faultline_add_benchmarks program)
  add_executable(${program} main.cpp workloads/small.cpp ${ARGN})
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/tools)
  target_link_libraries(${program} PRIVATE benchmark::benchmark ${CMAKE_DL_LIBS})
  if(FAULTLINE_TEST_ALL)
    faultline_add_test(${program} NEEDS ${program} COMMAND ${program} --count)
  else()
    set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

faultline_add_benchmarks(benchmarks host.cpp)
target_link_libraries(benchmarks PRIVATE small_ports)
foreach(name IN LISTS faultline_examples)
  target_sources(benchmarks PRIVATE workloads/${name}.cpp)
  target_link_libraries(benchmarks PRIVATE example_${name} twin_${name})
endforeach()

if(NOT FAULTLINE_CHECKED)
  faultline_add_benchmarks(benchmarks_mdspan workloads/wkv.cpp)
  target_link_libraries(benchmarks_mdspan PRIVATE mdspan_peer)
endif()
