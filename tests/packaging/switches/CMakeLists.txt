# A plain C++ project whose targets choose their own checks.
cmake_minimum_required(VERSION 3.25)
project(switches LANGUAGES CXX)

if(ROUTE STREQUAL "package")
  find_package(faultline ${WANTED_VERSION} REQUIRED)
  find_package(faultline REQUIRED) # As a second dependency might.
  file(WRITE ${PROJECT_BINARY_DIR}/version.txt ${faultline_VERSION})
elseif(ROUTE STREQUAL "subdirectory")
  add_subdirectory(faultline)
else()
  return()
endif()
link_libraries(faultline::faultline)
# These two are built many times, and call nothing of the runtime.
set_source_files_properties(main.cpp mode.cpp PROPERTIES
                            COMPILE_DEFINITIONS FAULTLINE_SEPARATE_RUNTIME=1)

foreach(program follows always never no_values)
  add_executable(${program} main.cpp mode.cpp)
endforeach()
set_target_properties(always PROPERTIES FAULTLINE_CHECKED ON)
set_target_properties(never PROPERTIES FAULTLINE_CHECKED OFF)
set_target_properties(no_values PROPERTIES FAULTLINE_CHECKED ON FAULTLINE_CHECK_VALUES OFF)

# A checked library, of each kind, in an unchecked program.
add_library(shared_library SHARED mode.cpp)
add_library(mixed_library STATIC mode.cpp)
add_library(allowed_library STATIC mode.cpp)
target_compile_definitions(allowed_library PRIVATE FAULTLINE_ALLOW_MIXED_MODES)
foreach(kind shared mixed allowed)
  add_executable(${kind} main.cpp)
  target_link_libraries(${kind} ${kind}_library)
  set_target_properties(${kind} PROPERTIES FAULTLINE_CHECKED OFF)
  set_target_properties(${kind}_library PROPERTIES FAULTLINE_CHECKED ON)
endforeach()
set_target_properties(mixed PROPERTIES EXCLUDE_FROM_ALL ON)

add_executable(host_fault EXCLUDE_FROM_ALL host_fault.cpp)

# A shared library and its program, each with the runtime compiled once, in different modes.
add_library(runtime_library SHARED EXCLUDE_FROM_ALL mode.cpp)
add_executable(with_runtime EXCLUDE_FROM_ALL host_fault.cpp)
target_link_libraries(runtime_library PRIVATE faultline::runtime)
target_link_libraries(with_runtime PRIVATE runtime_library faultline::runtime)
set_target_properties(with_runtime PROPERTIES FAULTLINE_CHECKED ON)
