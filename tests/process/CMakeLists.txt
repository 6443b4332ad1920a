# A subject program, and Python tests that start it and read what it leaves.

function(faultline_add_subject name)
  add_executable(${name} main.cpp endings.cu sources.cu stress.cu plugin.cu)
  faultline_prepare_test_target(${name})
  target_link_libraries(${name} PRIVATE faultline::faultline)
  foreach(flag IN LISTS ARGN)
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>${flag})
    target_link_options(${name} PRIVATE ${flag})
  endforeach()
endfunction()

faultline_add_subject(subject)
if(NOT FAULTLINE_CHECKED)
  faultline_add_pytest(release_process test_release.py)
  return()
endif()

foreach(plugin plugin_a plugin_b)
  add_library(${plugin} MODULE plugin.cu)
  faultline_prepare_test_target(${plugin})
  target_link_libraries(${plugin} PRIVATE faultline::faultline)
  set_target_properties(${plugin} PROPERTIES CUDA_VISIBILITY_PRESET hidden)
endforeach()
target_link_options(plugin_b PRIVATE LINKER:--gc-sections)

faultline_add_pytest(arrival test_arrival.py)
faultline_add_pytest(records test_records.py)
faultline_add_pytest(limits test_limits.py)

# The host side again, under the sanitizers. A real driver does not run under them unaided.
if(FAULTLINE_TEST_ALL AND faultline_device STREQUAL "emulator")
  faultline_add_subject(subject_thread -fsanitize=thread)
  faultline_add_subject(subject_address -fsanitize=address -fsanitize=undefined
                        -fno-sanitize-recover=all)
  foreach(sanitizer thread address)
    faultline_add_pytest(${sanitizer}_sanitizer test_arrival.py test_records.py)
    set_property(TEST ${sanitizer}_sanitizer APPEND PROPERTY ENVIRONMENT
                 FAULTLINE_TEST_SUBJECT=subject_${sanitizer})
  endforeach()
endif()
