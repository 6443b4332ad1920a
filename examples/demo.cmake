# The programs that ./dev demo runs, for the examples that it lists in faultline_demo_examples.
# The target demo_faulty builds examples/faulty/NAME, and demo_fixed builds examples/fixed/NAME.
#
# Reading the headers is most of the work of compiling an example. So the examples' kernels are
# compiled as one file, and their main functions share a precompiled header.

# Each choice of examples has files of its own, so going back to an earlier one compiles nothing.
list(JOIN faultline_demo_examples _ choice)

list(TRANSFORM faultline_demo_examples APPEND /reference.cpp OUTPUT_VARIABLE references)
faultline_combine_sources(references references_of_${choice} ${references})
add_library(demo_references STATIC ${references})
target_include_directories(demo_references PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(demo_references PUBLIC faultline::runtime CUDA::cudart)
target_precompile_headers(demo_references PRIVATE
                          common/device_buffer.hpp common/numbers.hpp common/program.hpp)

foreach(form faulty fixed)
  add_custom_target(demo_${form})
  add_library(demo_${form}_kernels STATIC)
  target_link_libraries(demo_${form}_kernels PUBLIC demo_references)
  set(kernels "")

  foreach(name IN LISTS faultline_demo_examples)
    set(folder ${CMAKE_CURRENT_SOURCE_DIR})
    if(form STREQUAL "faulty")
      file(READ ${name}/demo.json description)
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}/demo.json)
      string(JSON bug GET "${description}" bug)
      get_target_property(folder example_${name}_${bug} INTERFACE_INCLUDE_DIRECTORIES)
      target_include_directories(demo_faulty_kernels PUBLIC ${folder})
      add_dependencies(demo_faulty_kernels patch_${name}_${bug})
    endif()
    list(APPEND kernels ${folder}/${name}/${name}.cu)

    set(program demo_${form}_${name})
    add_executable(${program} ${folder}/${name}/main.cpp)
    target_link_libraries(${program} PRIVATE demo_${form}_kernels)
    target_precompile_headers(${program} REUSE_FROM demo_references)
    set_target_properties(${program} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${form})
    add_dependencies(demo_${form} ${program})
  endforeach()

  faultline_combine_sources(kernels ${form}_kernels_of_${choice} ${kernels})
  target_sources(demo_${form}_kernels PRIVATE ${kernels})
endforeach()
