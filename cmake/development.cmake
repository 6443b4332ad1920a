# Compiler settings and helpers for Faultline's own programs. Consumers never load this file.

include(${CMAKE_CURRENT_LIST_DIR}/device.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/combine_sources.cmake)

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(nvcc_path nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
               PATH_SUFFIXES bin NO_CACHE)
  if(NOT nvcc_path)
    message(FATAL_ERROR
      "nvcc was not found. Faultline's tests and examples need the CUDA toolkit, though no GPU. "
      "Put nvcc on PATH, or switch FAULTLINE_BUILD_TESTS, _EXAMPLES and _BENCH off.")
  endif()
  set(CMAKE_CUDA_COMPILER ${nvcc_path})
endif()

# The emulator runs the PTX that a program embeds, and takes the shared runtime's place.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES ${faultline_architecture})
  # The emulator needs no machine code, which is slow to make.
  if(faultline_device STREQUAL "emulator")
    string(APPEND CMAKE_CUDA_ARCHITECTURES -virtual)
  endif()
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
# Some linkers, such as conda's, write an RPATH, which would outrank the emulator's LD_LIBRARY_PATH.
add_link_options(LINKER:--enable-new-dtags)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

foreach(language CXX CUDA)
  if(NOT DEFINED CMAKE_${language}_STANDARD)
    set(CMAKE_${language}_STANDARD 17)
  endif()
  set(CMAKE_${language}_EXTENSIONS OFF)
endforeach()

set(host_warnings -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Werror)
list(JOIN host_warnings "," joined_warnings)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:${host_warnings}>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-no-compress;-Werror=all-warnings;-Xcompiler=${joined_warnings}>")

# An example is a folder with a demo.json.
file(GLOB faultline_examples CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/examples
     ${PROJECT_SOURCE_DIR}/examples/*/demo.json)
list(TRANSFORM faultline_examples REPLACE "/demo.json" "")

# Each of its bugs is named by the patch that fixes it.
foreach(name IN LISTS faultline_examples)
  set(fixes ${PROJECT_SOURCE_DIR}/examples/${name}/fixes)
  file(GLOB faultline_bugs_of_${name} CONFIGURE_DEPENDS RELATIVE ${fixes} ${fixes}/*.patch)
  list(TRANSFORM faultline_bugs_of_${name} REPLACE "\\.patch$" "")
endforeach()

# The suite of the tests that are added from here on. Each folder of tests/ sets its own, and
# tools/dev/suites.py lists them.
set(faultline_suite tools)

# faultline_add_test(NAME [NO_DEVICE] [NEEDS TARGET...] COMMAND WORD...) registers a test, and the
# target for_NAME, which builds all that the test needs. Its labels are its suite, and "device" if
# it runs on the chosen device. There, a kernel gets no more alignment than it declares.
function(faultline_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg NO_DEVICE "" "NEEDS;COMMAND")
  add_test(NAME ${name} COMMAND ${arg_COMMAND} COMMAND_EXPAND_LISTS)
  set_property(TEST ${name} PROPERTY LABELS ${faultline_suite})
  if(NOT arg_NO_DEVICE)
    set_property(TEST ${name} APPEND PROPERTY LABELS device)
  endif()
  if(faultline_device STREQUAL "emulator" AND NOT arg_NO_DEVICE)
    list(APPEND arg_NEEDS cuda_emulator)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT_MODIFICATION
                 "LD_LIBRARY_PATH=path_list_prepend:${faultline_emulator_dir}"
                 "CUDA_EMULATOR_STRICT_SHARED_ALIGNMENT=set:1")
  endif()
  add_custom_target(for_${name})
  if(arg_NEEDS)
    add_dependencies(for_${name} ${arg_NEEDS})
  endif()
endfunction()

# A test whose library was not found. CTest lists it as disabled, and ./dev test then fails.
function(faultline_add_missing_test name)
  faultline_add_test(${name} NO_DEVICE COMMAND ${CMAKE_COMMAND} -E false)
  set_property(TEST ${name} PROPERTY DISABLED ON)
endfunction()

if(FAULTLINE_BUILD_TESTS)
  enable_testing()
  include(${CMAKE_CURRENT_LIST_DIR}/doctest.cmake)
endif()
