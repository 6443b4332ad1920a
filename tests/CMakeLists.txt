include(${PROJECT_SOURCE_DIR}/cmake/testing.cmake)

add_subdirectory(device)
add_subdirectory(host)
add_subdirectory(compile)
add_subdirectory(process)
if(FAULTLINE_BUILD_EXAMPLES AND FAULTLINE_BUILD_BENCH)
  add_subdirectory(examples)
endif()
