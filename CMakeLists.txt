cmake_minimum_required(VERSION 3.25)
project(faultline VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Checked pointers and tensor views for CUDA kernels")

option(FAULTLINE_CHECKED "Check every access made through Faultline" OFF)
option(FAULTLINE_BUILD_TESTS "Build Faultline's tests" ${PROJECT_IS_TOP_LEVEL})
option(FAULTLINE_BUILD_EXAMPLES "Build Faultline's examples" ${PROJECT_IS_TOP_LEVEL})
option(FAULTLINE_BUILD_BENCH "Build the raw twins and their machine code" ${PROJECT_IS_TOP_LEVEL})

add_library(faultline INTERFACE)
add_library(faultline::faultline ALIAS faultline)
target_include_directories(faultline INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(faultline INTERFACE cxx_std_17)

if(FAULTLINE_CHECKED)
  target_compile_definitions(faultline INTERFACE FAULTLINE_CHECKED=1)
endif()
foreach(switch BOUNDS ALIGNMENT OFFSETS VALUES)
  set(FAULTLINE_CHECK_${switch} "" CACHE STRING "ON or OFF; empty follows FAULTLINE_CHECKED")
  if(NOT FAULTLINE_CHECK_${switch} STREQUAL "")
    target_compile_definitions(faultline INTERFACE
                               FAULTLINE_CHECK_${switch}=$<BOOL:${FAULTLINE_CHECK_${switch}}>)
  endif()
endforeach()

# A checked build has a watcher thread and asks the loader about other libraries.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_libraries(faultline INTERFACE pthread ${CMAKE_DL_LIBS})
endif()

if(FAULTLINE_BUILD_TESTS OR FAULTLINE_BUILD_EXAMPLES OR FAULTLINE_BUILD_BENCH)
  include(cmake/development.cmake)
  add_subdirectory(tests/emulator)
endif()
if(FAULTLINE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(FAULTLINE_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(FAULTLINE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
