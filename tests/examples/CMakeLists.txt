# Each example is tested along with its baseline, and in release their machine code is compared.
set(faultline_suite examples)

set(bce_arguments --identical)
set(scale_cache_arguments --identical)
set(block_sparse_arguments --known sdd_kernel<32> 3 0 --known dsd_kernel<32> 0 1)

foreach(name IN LISTS faultline_examples)
  faultline_add_library_test(${name} ${name}.cpp)
  target_link_libraries(test_${name} PRIVATE example_${name} baseline_${name})
  add_dependencies(for_${name} ${name}) # No test starts the example's program, but it must build.
  faultline_compare_machine_code(${name}
    PORT ${PROJECT_SOURCE_DIR}/examples/${name}/${name}.cu LIBRARY example_${name}
    BASELINE ${PROJECT_SOURCE_DIR}/bench/baselines/${name}.cu LIBRARY baseline_${name}
    OPTIONS ${${name}_arguments})
endforeach()

# Each bug has the test NAME_BUG, on the copy that has it. The tests of these only provoke a fault,
# which leaves a release build nothing to run.
set(only_checked block_sparse_stale_entry scale_cache_misaligned_row scale_cache_outlier_column)

foreach(name IN LISTS faultline_examples)
  foreach(bug IN LISTS faultline_bugs_of_${name})
    set(faulty ${name}_${bug})
    if(NOT FAULTLINE_CHECKED AND faulty IN_LIST only_checked)
      continue()
    endif()
    faultline_add_library_test(${faulty} ${faulty}.cpp)
    target_link_libraries(test_${faulty} PRIVATE example_${faulty})
    # The copy's headers hide the originals, which every test has on its path.
    target_include_directories(test_${faulty} BEFORE PRIVATE
                               $<TARGET_PROPERTY:example_${faulty},INTERFACE_INCLUDE_DIRECTORIES>)
    target_compile_options(test_${faulty} PRIVATE -O0)
  endforeach()
endforeach()

# The emulator needs only PTX, so nothing else shows that ptxas takes the checked examples.
if(FAULTLINE_CHECKED AND FAULTLINE_TEST_ALL)
  set(faultline_suite architectures)
  foreach(name IN LISTS faultline_examples)
    set(needs "")
    faultline_machine_code(cubin ${PROJECT_SOURCE_DIR}/examples/${name}/${name}.cu
                           FLAGS -DFAULTLINE_CHECKED=1 -Werror=all-warnings)
    faultline_add_test(${name}_assembles NO_DEVICE NEEDS ${needs}
                       COMMAND ${FAULTLINE_CUOBJDUMP} --dump-resource-usage ${cubin})
    faultline_needs_cuobjdump(${name}_assembles)
    set_property(TEST ${name}_assembles PROPERTY PASS_REGULAR_EXPRESSION "REG:[0-9]+")
  endforeach()
endif()
