# A subject program, and Python tests that start it and read what it leaves. Its files and its
# plugins have the runtime in both ways, from the headers and compiled once, and share one state.

set(faultline_suite library)

# faultline_add_scenarios(NAME SOURCES RUNTIME [FLAG...]), with host flags.
function(faultline_add_scenarios name sources runtime)
  add_executable(${name} main.cpp ${sources})
  faultline_prepare_test_target(${name})
  target_link_libraries(${name} PRIVATE faultline::faultline ${runtime})
  set_source_files_properties(connecting.cu endings.cu launches.cu sources.cu stress.cu no_channel.cu
                              PROPERTIES COMPILE_DEFINITIONS FAULTLINE_SEPARATE_RUNTIME=1)
  foreach(flag IN LISTS ARGN)
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>${flag})
    target_link_options(${name} PRIVATE ${flag})
  endforeach()
endfunction()

function(faultline_add_subject name)
  set(runtime faultline_runtime)
  if(ARGN) # The flags must reach the runtime too.
    set(runtime ${name}_runtime)
    add_library(${runtime} OBJECT ${PROJECT_SOURCE_DIR}/include/faultline/runtime.cpp)
    target_link_libraries(${runtime} PRIVATE faultline::faultline)
    target_compile_options(${runtime} PRIVATE ${ARGN})
  endif()
  faultline_add_scenarios(${name} "endings.cu;sources.cu;stress.cu;plugin.cu" ${runtime} ${ARGN})
  if(FAULTLINE_CHECKED)
    faultline_add_scenarios(${name}_connecting connecting.cu ${runtime} ${ARGN})
    faultline_add_scenarios(${name}_launches launches.cu ${runtime} ${ARGN})
    target_include_directories(${name}_launches PRIVATE ${PROJECT_SOURCE_DIR}/bench)
  endif()
endfunction()

faultline_add_subject(subject)
if(NOT FAULTLINE_CHECKED)
  faultline_add_pytest(release_process test_release.py NEEDS subject)
  return()
endif()

foreach(plugin plugin_a plugin_b)
  add_library(${plugin} MODULE plugin.cu)
  faultline_prepare_test_target(${plugin})
  set_target_properties(${plugin} PROPERTIES CUDA_VISIBILITY_PRESET hidden)
endforeach()
target_link_libraries(plugin_a PRIVATE faultline::faultline)
target_link_libraries(plugin_b PRIVATE faultline::runtime)
target_link_options(plugin_b PRIVATE LINKER:--gc-sections)

# It has machine code for an older GPU, and no PTX.
add_library(plugin_for_other_gpu MODULE plugin.cu)
faultline_prepare_test_target(plugin_for_other_gpu)
set_target_properties(plugin_for_other_gpu PROPERTIES CUDA_ARCHITECTURES 75-real)
target_link_libraries(plugin_for_other_gpu PRIVATE faultline::runtime)

faultline_add_pytest(arrival test_arrival.py NEEDS subject plugin_a plugin_b)
faultline_add_pytest(connecting test_connecting.py
                     NEEDS subject_connecting plugin_a plugin_for_other_gpu)
faultline_add_pytest(crashes test_launches.py NEEDS subject_launches)
faultline_add_pytest(stderr test_stderr.py NEEDS subject)
faultline_add_pytest(records test_records.py NEEDS subject subject_launches)
faultline_add_pytest(limits test_limits.py NEEDS subject subject_launches)

add_executable(subject_90a main.cpp no_channel.cu)
faultline_prepare_test_target(subject_90a)
target_link_libraries(subject_90a PRIVATE faultline::runtime)
set_target_properties(subject_90a PROPERTIES CUDA_ARCHITECTURES 90a-virtual)
target_sources(subject PRIVATE no_channel.cu)
faultline_add_pytest(no_channel test_no_channel.py NEEDS subject subject_90a)

if(FAULTLINE_TEST_ALL)
  set(faultline_suite code)
  faultline_add_pytest(releases test_releases.py)
endif()

# The host side again, under the sanitizers. A real driver does not run under them unaided.
if(FAULTLINE_TEST_ALL AND faultline_device STREQUAL "emulator")
  set(faultline_suite sanitizers)
  faultline_add_subject(subject_thread -fsanitize=thread)
  faultline_add_subject(subject_address -fsanitize=address -fsanitize=undefined
                        -fno-sanitize-recover=all)
  foreach(sanitizer thread address)
    faultline_add_pytest(${sanitizer}_sanitizer test_arrival.py test_connecting.py test_records.py
                         test_launches.py
                         NEEDS subject_${sanitizer} subject_${sanitizer}_connecting
                               subject_${sanitizer}_launches plugin_a plugin_b plugin_for_other_gpu)
    set_property(TEST ${sanitizer}_sanitizer APPEND PROPERTY ENVIRONMENT
                 FAULTLINE_TEST_SUBJECT=subject_${sanitizer})
  endforeach()
endif()
