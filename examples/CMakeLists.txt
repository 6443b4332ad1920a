# faultline_add_example(NAME SOURCE...) builds the library example_NAME from the sources in the
# folder NAME, and from its main.cpp the program examples/NAME/NAME.
function(faultline_add_example name)
  list(TRANSFORM ARGN PREPEND ${name}/)
  add_library(example_${name} STATIC ${ARGN})
  target_include_directories(example_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(example_${name} PUBLIC faultline::faultline CUDA::cudart)

  add_executable(${name} ${name}/main.cpp)
  target_link_libraries(${name} PRIVATE example_${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${name})
endfunction()

add_executable(quickstart quickstart/quickstart.cu)
target_link_libraries(quickstart PRIVATE faultline::faultline)
set_target_properties(quickstart PROPERTIES RUNTIME_OUTPUT_DIRECTORY quickstart)

faultline_add_example(wkv wkv.cu reference.cpp)
