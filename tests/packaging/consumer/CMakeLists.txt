cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CUDA)

if(ROUTE STREQUAL "package")
  find_package(faultline 0.1 REQUIRED)
elseif(ROUTE STREQUAL "fetch")
  include(FetchContent)
  FetchContent_Declare(faultline GIT_REPOSITORY ${FAULTLINE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(faultline)
else()
  add_subdirectory(faultline)
endif()

add_executable(consumer main.cu)
target_link_libraries(consumer PRIVATE faultline::faultline)

add_executable(with_runtime EXCLUDE_FROM_ALL main.cu)
target_link_libraries(with_runtime PRIVATE faultline::runtime)
