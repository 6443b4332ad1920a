# The device interface. Every file is built in both modes; release skips the cases that fault.
set(faultline_suite library)

# intrinsics.cu comes first, since it declares a function ahead of Faultline's headers.
set(pointers intrinsics.cu pointers.cu int_indices.cu libraries.cu)
set(views views.cu parts.cu ranges.cu countdown.cu read_only.cu storage.cu elements.cu)
set(numbers integers.cu values.cu properties.cu)
set(scenarios real_bugs.cu no_alarm.cu)
set(launches launches.cu outputs.cu launch_members.cu capture.cu launch_bugs.cu launch_no_alarm.cu)
set(reports formed_at.cu tail_hints.cu)
foreach(name pointers views numbers scenarios launches reports)
  faultline_combine_sources(all_${name} ${name} ${${name}})
  if(FAULTLINE_CHECKED OR NOT name STREQUAL "reports")
    faultline_add_library_test(${name} ${all_${name}})
  endif()
endforeach()

# These two stay apart, since they include CUDA's headers and Faultline's in opposite orders.
set(copies copies.cu pipeline_copies.cu)
faultline_add_library_test(copies ${copies})

target_sources(test_launches PRIVATE launch_registers.cu)
if(faultline_architecture GREATER_EQUAL 90) # Its kernels have clusters.
  target_sources(test_launches PRIVATE launch_attributes.cu)
endif()
if(faultline_device STREQUAL "emulator")
  set_source_files_properties(launch_registers.cu PROPERTIES
                              COMPILE_OPTIONS "-gencode=arch=compute_90,code=sm_90")
endif()

if(FAULTLINE_CHECKED)
  faultline_add_library_test(channel channel.cu)
endif()

set(faultline_suite code)
faultline_add_library_test(pytorch_defines elements.cu)
target_compile_options(test_pytorch_defines PRIVATE --expt-relaxed-constexpr)
target_compile_definitions(test_pytorch_defines PRIVATE __CUDA_NO_HALF_OPERATORS__
  __CUDA_NO_HALF_CONVERSIONS__ __CUDA_NO_HALF2_OPERATORS__ __CUDA_NO_BFLOAT16_CONVERSIONS__)

if(NOT FAULTLINE_CHECKED)
  return()
endif()

# faultline_test_switches(BITS DEFINITION...): the definitions must give the switches BITS.
function(faultline_test_switches bits)
  faultline_add_doctest(switches_${bits} switches.cu)
  faultline_prepare_test_target(test_switches_${bits})
  target_compile_definitions(test_switches_${bits} PRIVATE WANTED="${bits}" FAULTLINE_SEPARATE_RUNTIME=1 ${ARGN})
  target_include_directories(test_switches_${bits} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(test_switches_${bits} PRIVATE faultline_runtime) # With no switches of its own.
endfunction()

faultline_test_switches(0000)
faultline_test_switches(1111 FAULTLINE_CHECKED=1)
faultline_test_switches(0111 FAULTLINE_CHECKED=1 FAULTLINE_CHECK_BOUNDS=0)
faultline_test_switches(1011 FAULTLINE_CHECKED=1 FAULTLINE_CHECK_ALIGNMENT=0)
faultline_test_switches(1101 FAULTLINE_CHECKED=1 FAULTLINE_CHECK_OFFSETS=0)
faultline_test_switches(1110 FAULTLINE_CHECKED=1 FAULTLINE_CHECK_VALUES=0)
faultline_test_switches(0001 FAULTLINE_CHECK_VALUES=1)

# The tests that fault, again on each other target.
if(FAULTLINE_TEST_ALL)
  set(faultline_suite architectures)
  foreach(target IN LISTS faultline_other_targets)
    faultline_add_library_test(compute_${target} ${all_pointers} ${all_views} ${copies}
                               ${all_numbers} ${all_scenarios} launch_bugs.cu)
    faultline_add_library_test(channel_compute_${target} channel.cu)
    set_target_properties(test_compute_${target} test_channel_compute_${target} PROPERTIES
                          CUDA_ARCHITECTURES ${target}-virtual)
  endforeach()
endif()
