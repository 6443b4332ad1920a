include(${PROJECT_SOURCE_DIR}/cmake/testing.cmake)

if(FAULTLINE_BUILD_EXAMPLES AND FAULTLINE_BUILD_BENCH)
  add_subdirectory(examples)
endif()
