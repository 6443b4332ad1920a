cmake_minimum_required(VERSION 3.25)

file(STRINGS include/faultline/version.hpp faultline_version
     REGEX "^#define FAULTLINE_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM faultline_version REPLACE "^.* " "")
list(JOIN faultline_version . faultline_version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/faultline/version.hpp)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(faultline VERSION ${faultline_version} LANGUAGES CXX
          DESCRIPTION "Checked pointers and tensor views for CUDA kernels")
else()
  # A version given here would become that of a parent which has none.
  project(faultline LANGUAGES NONE)
endif()

option(FAULTLINE_BUILD_TESTS "Build Faultline's tests" ${PROJECT_IS_TOP_LEVEL})
option(FAULTLINE_BUILD_EXAMPLES "Build Faultline's examples" ${PROJECT_IS_TOP_LEVEL})
option(FAULTLINE_BUILD_BENCH "Build the raw baselines and their machine code" ${PROJECT_IS_TOP_LEVEL})
option(FAULTLINE_TEST_ALL "Add the slow tests, whose tools ./dev test installs" OFF)
option(FAULTLINE_INSTALL "Install Faultline's headers and CMake package" ${PROJECT_IS_TOP_LEVEL})

add_library(faultline INTERFACE)
add_library(faultline::faultline ALIAS faultline)
target_include_directories(faultline INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(faultline INTERFACE cxx_std_17 cuda_std_17)
# A checked build has a watcher thread and asks the loader about other libraries.
target_link_libraries(faultline INTERFACE $<$<PLATFORM_ID:Linux>:pthread> $<$<PLATFORM_ID:Linux>:dl>)

include(cmake/switches.cmake)
faultline_attach_switches(faultline)

include(cmake/runtime.cmake)
faultline_add_runtime(GLOBAL)

if(FAULTLINE_INSTALL)
  include(cmake/install.cmake)
endif()

if(FAULTLINE_BUILD_TESTS OR FAULTLINE_BUILD_EXAMPLES OR FAULTLINE_BUILD_BENCH)
  enable_language(CXX)
  include(cmake/development.cmake)
  faultline_add_runtime(GLOBAL) # In a subproject, this may be the first time that it has a language.
  if(faultline_common_build)
    faultline_build_in_common(cuda_emulator cuda_emulator ${faultline_emulator_dir}/libcudart.so)
  else()
    add_subdirectory(tools/emulator)
  endif()
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND (SKBUILD OR (FAULTLINE_BUILD_TESTS AND FAULTLINE_CHECKED)))
  add_subdirectory(command)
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
