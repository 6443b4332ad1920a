set(faultline_suite code)

faultline_add_library_test(small small.cpp everyday.cpp moving.cpp)
target_link_libraries(test_small PRIVATE small_ports)

if(FAULTLINE_CHECKED)
  faultline_add_pytest(fault_path test_fault_path.py NO_DEVICE)
  faultline_needs_cuobjdump(fault_path)
  faultline_add_pytest(main_loops test_main_loops.py NO_DEVICE)
  faultline_needs_cuobjdump(main_loops)
  return()
endif()

faultline_add_doctest(small_mdspan small.cpp everyday.cpp)
target_link_libraries(test_small_mdspan PRIVATE mdspan_peer)

set(bench ${PROJECT_SOURCE_DIR}/bench)
set(baseline BASELINE ${bench}/baselines/small.cu LIBRARY baseline_small)
faultline_compare_machine_code(everyday_pointers PORT ${bench}/ports/everyday_pointers.cu
                               BASELINE ${bench}/baselines/everyday.cu LIBRARY baseline_everyday OPTIONS --identical)
faultline_compare_machine_code(moving_pointers PORT ${bench}/ports/moving_pointers.cu
                               BASELINE ${bench}/baselines/moving.cu LIBRARY baseline_moving OPTIONS --identical)

set(idioms ${CMAKE_CURRENT_SOURCE_DIR}/idioms.cu)
faultline_compare_machine_code(idioms PORT ${idioms} BASELINE ${idioms} FLAGS -DRAW OPTIONS --identical)
set(reordered ${CMAKE_CURRENT_SOURCE_DIR}/reordered_idioms.cu)
faultline_compare_machine_code(reordered_idioms PORT ${reordered} BASELINE ${reordered} FLAGS -DRAW)

set(parts ${CMAKE_CURRENT_SOURCE_DIR}/parts.cu)
faultline_compare_machine_code(parts PORT ${parts} BASELINE ${parts} FLAGS -DRAW)

# The comparison can fail, and for the right reason.
faultline_compare_machine_code(without_restrict
                               PORT ${bench}/ports/pointers.cu FLAGS -DWITHOUT_RESTRICT ${baseline})
set_tests_properties(without_restrict_machine_code PROPERTIES
                     PASS_REGULAR_EXPRESSION "stream[^\n]*other loads and stores")

set(faultline_suite library)
faultline_compare_machine_code(pointers PORT ${bench}/ports/pointers.cu ${baseline} OPTIONS --identical)
faultline_compare_machine_code(views PORT ${bench}/ports/views.cu ${baseline}
                               OPTIONS --known row_sums 4 0)
