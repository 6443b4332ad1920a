# Launchers and main functions take longer to optimise than to run. Device code always is optimised.
set(CMAKE_CUDA_FLAGS_RELEASE -O0)

foreach(program quickstart nll_loss)
  add_executable(${program} quickstart/${program}.cu)
  target_link_libraries(${program} PRIVATE faultline::faultline)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY quickstart)
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/patched_copy.cmake)

# The program examples/NAME/PROGRAM, from the main.cpp in `folder` and the library example_PROGRAM.
function(add_example_program program name folder)
  add_executable(${program} ${folder}/main.cpp)
  target_link_libraries(${program} PRIVATE example_${program})
  target_compile_options(${program} PRIVATE -O0)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${name})
endfunction()

# The example with one fix undone: the library example_NAME_BUG, and the program NAME_BUG. Each is
# built only when something asks for it.
function(add_faulty_example name bug)
  set(faulty ${name}_${bug})
  faultline_add_patched_copy(${name} ${bug} copy patched_files)
  if(patched_files STREQUAL "examples/${name}/problem.hpp")
    # The bug is in the input, so the kernels need not be compiled again.
    add_library(example_${faulty} INTERFACE)
    target_link_libraries(example_${faulty} INTERFACE example_${name})
  else()
    add_library(example_${faulty} STATIC EXCLUDE_FROM_ALL ${copy}/${name}/${name}.cu)
    target_include_directories(example_${faulty} PRIVATE ${copy})
    target_link_libraries(example_${faulty} PUBLIC reference_${name})
  endif()
  target_include_directories(example_${faulty} INTERFACE ${copy})
  add_dependencies(example_${faulty} patch_${faulty})

  add_example_program(${faulty} ${name} ${copy}/${name})
  set_target_properties(${faulty} PROPERTIES EXCLUDE_FROM_ALL ON)
endfunction()

# Each example is a library, example_NAME, and a program, examples/NAME/NAME.
foreach(name IN LISTS faultline_examples)
  add_library(reference_${name} STATIC ${name}/reference.cpp)
  target_include_directories(reference_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(reference_${name} PUBLIC faultline::runtime CUDA::cudart)

  add_library(example_${name} STATIC ${name}/${name}.cu)
  target_link_libraries(example_${name} PUBLIC reference_${name})
  add_example_program(${name} ${name} ${name})

  foreach(bug IN LISTS faultline_bugs_of_${name})
    add_faulty_example(${name} ${bug})
  endforeach()
endforeach()

if(faultline_demo_examples)
  include(demo.cmake)
endif()

add_executable(transpose mdspan/transpose.cu)
target_link_libraries(transpose PRIVATE faultline::runtime)
set_target_properties(transpose PROPERTIES RUNTIME_OUTPUT_DIRECTORY mdspan)
