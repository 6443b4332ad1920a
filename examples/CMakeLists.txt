# Launchers and main functions take longer to optimise than to run. Device code always is optimised.
set(CMAKE_CUDA_FLAGS_RELEASE -O0)

add_executable(quickstart quickstart/quickstart.cu)
target_link_libraries(quickstart PRIVATE faultline::faultline)
set_target_properties(quickstart PROPERTIES RUNTIME_OUTPUT_DIRECTORY quickstart)

# Each example is a library, example_NAME, and a program, examples/NAME/NAME.
foreach(name IN LISTS faultline_examples)
  add_library(example_${name} STATIC ${name}/${name}.cu ${name}/reference.cpp)
  target_include_directories(example_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(example_${name} PUBLIC faultline::runtime CUDA::cudart)

  add_executable(${name} ${name}/main.cpp)
  target_link_libraries(${name} PRIVATE example_${name})
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${name})
endforeach()

add_executable(transpose mdspan/transpose.cu)
target_link_libraries(transpose PRIVATE faultline::runtime)
set_target_properties(transpose PROPERTIES RUNTIME_OUTPUT_DIRECTORY mdspan)
