# What find_package(faultline) loads. It provides faultline::faultline and faultline::runtime.

if(CMAKE_VERSION VERSION_LESS 3.25)
  set(faultline_FOUND FALSE)
  set(faultline_NOT_FOUND_MESSAGE "Faultline needs CMake 3.25, and this is ${CMAKE_VERSION}.")
  return()
endif()
cmake_policy(VERSION 3.25)

if(NOT TARGET faultline::faultline)
  include("${CMAKE_CURRENT_LIST_DIR}/faultline-targets.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/switches.cmake")
  faultline_attach_switches(faultline::faultline)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/runtime.cmake")
faultline_add_runtime()
