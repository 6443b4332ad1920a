# Each example is tested along with its twin, and in release their machine code is compared.
set(bce_arguments --identical)
set(scale_cache_arguments --identical)
set(block_sparse_arguments --known sdd_kernel<32> 3 0 --known dsd_kernel<32> 0 1)

foreach(name IN LISTS faultline_examples)
  faultline_add_library_test(${name} ${name}.cpp)
  target_link_libraries(test_${name} PRIVATE example_${name} twin_${name})
  faultline_compare_machine_code(${name}
    PORT ${PROJECT_SOURCE_DIR}/examples/${name}/${name}.cu LIBRARY example_${name}
    TWIN ${PROJECT_SOURCE_DIR}/bench/twins/${name}.cu LIBRARY twin_${name}
    OPTIONS ${${name}_arguments})
endforeach()
